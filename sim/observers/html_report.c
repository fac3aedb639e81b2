#include "sim/observers/html_report.h"

#include "sim/observers/loop_analysis.h"
#include "sim/observers/timing_statistics.h"
#include "loader/demangle.h"
#include "loader/lines.h"
#include "loader/source_file.h"
#include "base/escape.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { TOP_FUNCTIONS = 10 };

static const char style[] =
    ":root { color-scheme: light dark; font: 14px/1.45 system-ui, sans-serif }\n"
    "body { margin: 2em auto; padding: 0 1.5em; max-width: 110em }\n"
    "h1, h2, td { overflow-wrap: anywhere } h2 { margin: 2em 0 .3em }\n"
    "table { border-collapse: collapse } .loop { width: 100%; table-layout: fixed; min-width: 64em }\n"
    "section { overflow-x: auto }\n"
    "th, td { padding: .25em .5em; text-align: left; vertical-align: top; border-top: 1px solid #8884 }\n"
    ".number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }\n"
    "code, .slot { font: 12px/1.4 ui-monospace, monospace } .source { white-space: pre-wrap }\n"
    ".stall { font-size: 12px } .faint { opacity: .7; font-size: 12px }\n"
    ".slot { border: 2px solid Canvas; border-radius: 6px; background: #8881 }\n"
    ".A { background: #8884 } .V { background: #4a90d955 } .L { background: #3cb37155 }\n"
    ".S { background: #e0a03055 } .J { background: #b070d055 }\n"
    ".unit { display: inline-block; width: 1.2em; margin-right: 1px; text-align: center; opacity: .35 }\n"
    ".busy { background: #4a90d988; opacity: 1 }\n"
    ".bar { display: flex; height: .9em; margin: .25em 0 } .whole { height: 1.8em; max-width: 60em }\n"
    ".key { display: inline-block; width: .8em; height: .8em; margin-right: .4em }\n"
    ".bound { padding: .6em 1em; border-left: 4px solid #4a90d9; background: #8882 }\n";

// Results are red, the core's own limits grey and purple, and memory is yellow to green.
static const char *const colours[FIRST_EVENT] = {
    [COST_CYCLES] = "#4a90d9",           [STALL_DEPENDENCY] = "#e8796a",     [STALL_HVX_DEPENDENCY] = "#d6332a",
    [STALL_HVX_ISSUE] = "#9cc3ea",       [STALL_THREADS] = "#999999",        [STALL_SLOW_INSTRUCTION] = "#d66ba8",
    [STALL_BRANCH] = "#9a5fc9",          [STALL_FETCH_CROSSING] = "#c3a6e0", [STALL_BANK_CONFLICT] = "#a8743d",
    [STALL_NEW_VALUE_STORE] = "#cdb08a", [STALL_FETCH] = "#2aa6a0",          [STALL_DATA] = "#e6c229",
    [STALL_VECTOR_DATA] = "#f08c1a",     [STALL_STORE_TO_LOAD] = "#6faa3a",
};

static void put(const char *before, const char *text, const char *after, FILE *out) {
    fputs(before, out);
    put_string(text, SYNTAX_XML, out);
    fputs(after, out);
}

static const char *words_for(Cost cost) { return cost == COST_CYCLES ? "issuing packets" : cost_names[cost].words; }

// With COST_CYCLES for those in which packets issue.
static uint64_t cycles_of(const Costs *costs, Cost cost) {
    uint64_t cycles = costs->of[cost];
    FOR_EACH_STALL(stall) cycles -= cost == COST_CYCLES ? costs->of[stall] : 0;
    return cycles;
}

static void draw_bar(const char *classes, const Costs *costs, uint64_t whole, FILE *out) {
    fprintf(out, "<div class=\"%s\">", classes);
    for (Cost cost = COST_CYCLES; cost < FIRST_EVENT; cost++)
        if (cycles_of(costs, cost))
            fprintf(out, "<span style=\"width:%.2f%%;background:%s\" title=\"%s\"></span>",
                    100 * ratio(cycles_of(costs, cost), whole), colours[cost], words_for(cost));
    fputs("</div>", out);
}

static void draw_key(Cost cost, FILE *out) {
    fprintf(out, "<span class=\"key\" style=\"background:%s\"></span>", colours[cost]);
}

static void draw_share(uint64_t cycles, uint64_t whole, FILE *out) {
    fprintf(out, "<tr><td class=\"number\">%.1f%%<td class=\"number\">%" PRIu64 "<td>", 100 * ratio(cycles, whole),
            cycles);
}

static void draw_summary(const Statistics *statistics, FILE *out) {
    const Mix *mix = &statistics->mix;
    uint64_t whole = mix->costs.of[COST_CYCLES];
    if (statistics->cut_short)
        put("<p class=\"bound\">The run was cut short by ", statistics->cut_short, ".</p>\n", out);
    fprintf(out, "<p>%" PRIu64 " cycles for %" PRIu64 " packets, as hexsim's timing model estimates them.</p>\n",
            mix->cycles, mix->total.packets);
    draw_bar("bar whole", &mix->costs, whole, out);
    fputs("\n<table id=\"causes\">\n", out);
    for (Cost cost = COST_CYCLES; cost < FIRST_EVENT; cost++) {
        if (!cycles_of(&mix->costs, cost)) continue;
        draw_share(cycles_of(&mix->costs, cost), whole, out);
        draw_key(cost, out);
        put("", words_for(cost), "\n", out);
    }
    fputs("</table>\n<h2>Functions</h2>\n<table id=\"functions\">\n", out);
    for (size_t i = 0; i < MIN(statistics->functions.count, TOP_FUNCTIONS); i++) {
        draw_share(statistics->functions.list[i].cycles, whole, out);
        put("<code>", demangle(statistics->functions.list[i].name, &(Demangled){0}), "</code>\n", out);
    }
    fputs("</table>\n", out);
}

// A source that is not there is left out. False is for want of memory.
static bool draw_source(const Machine *machine, uint32_t address, const SourceLine *line, FILE *out) {
    put("<div class=\"faint\">", place_line(machine, address).text, "</div>", out);
    FILE *file = source_open(line);
    char *buffer = NULL;
    const char *text = file ? "" : NULL;
    size_t capacity = 0;
    for (unsigned number = 0; text && number < line->number; number++)
        text = source_next_line(file, &buffer, &capacity);
    bool done = text || errno != ENOMEM;
    if (text) put("<code class=\"source\">", text + strspn(text, " \t"), "</code>", out);
    free(buffer);
    if (file) fclose(file);
    return done;
}

static void draw_stall(void *out, Cost stall, double cycles, const char *words) {
    (void)cycles;
    if (stall == STALL_HVX_ISSUE) return;
    fputs("<div class=\"stall\">", out);
    draw_key(stall, out);
    put("", words, "</div>", out);
}

static void draw_packet(const Counts *counts, const Loop *loop, const PacketProfile *profile, uint64_t slowest,
                        FILE *out) {
    const TargetNamer namer = place_namer(counts->machine);
    PacketUse use;
    find_packet_use(&use, counts, profile);
    fprintf(out, "<td><code>%x</code><div class=\"faint\">%s</div>", profile->address, disassemble_suffix(&use.packet));
    for (unsigned slot = SLOT_COUNT; slot--;) {
        const Insn *insn = use.slots[slot];
        if (insn) fprintf(out, "<td class=\"slot %c\">", slot_use(insn));
        put(insn ? "" : "<td class=\"slot\">", insn ? disassemble_insn(insn, &namer).text : "", "", out);
    }
    fputs("<td>", out);
    for (unsigned unit = 0; use.packet.hvx_count && unit < HVX_UNIT_COUNT; unit++)
        fprintf(out, "<span class=\"unit%s\">%c</span>", use.units >> unit & 1 ? " busy" : "", "PSMM"[unit]);
    fprintf(out, "<td class=\"number\">%.2f<td>", per_pass(loop, use.site->costs.of[COST_CYCLES]));
    draw_bar("bar", &use.site->costs, slowest, out);
    visit_stalls(counts, loop, use.site, draw_stall, out);
    fputc('\n', out);
}

static bool draw_loop(const Counts *counts, const HotLoops *hot, const Loop *loop, FILE *out) {
    fprintf(out, "<section>\n<h2>Loop %td: ", loop + 1 - hot->loops);
    put("", place_caller(counts->machine, loop->address).text, "</h2>\n", out);
    put("<p>", describe_loop(hot, loop).text, "</p>\n", out);
    put("<p class=\"bound\">", describe_bound(counts, loop).text, "</p>\n", out);
    fputs("<table class=\"loop\">\n<tr><th style=\"width:17%\">Source<th style=\"width:5em\">Packet"
          "<th>Slot 3<th>Slot 2<th>Slot 1<th>Slot 0"
          "<th style=\"width:5.4em\" title=\"permute, shift and the two multipliers\">HVX units"
          "<th style=\"width:3.5em\" class=\"number\">Cycles<th style=\"width:24%\">Stalls in each pass\n",
          out);
    uint64_t slowest = 0;
    for (size_t i = 0; i < loop->packet_count; i++)
        slowest = MAX(slowest, site_of(counts, loop->packets[i])->costs.of[COST_CYCLES]);
    const SourceLine *shown = NULL;
    for (size_t i = 0; i < loop->packet_count; i++) {
        uint32_t address = loop->packets[i]->address;
        const SourceLine *line = machine_line_near(counts->machine, address);
        fputs("<tr><td>", out);
        if (line && !is_same_line(line, shown) && !draw_source(counts->machine, address, shown = line, out))
            return false;
        draw_packet(counts, loop, loop->packets[i], slowest, out);
    }
    fputs("</table>\n</section>\n", out);
    return true;
}

bool html_report_write(const Counts *counts, const HotLoops *hot, const Statistics *statistics, FILE *out) {
    const char *program = counts->machine->options.program;
    put("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Cycles of ",
        program, "</title>\n", out);
    fprintf(out, "<style>\n%s</style>\n", style);
    put("<h1>Cycles of ", program, "</h1>\n", out);
    draw_summary(statistics, out);
    for (const Loop *loop = hot->loops; loop < hot->loops + hot->count; loop++)
        if (!draw_loop(counts, hot, loop, out)) return false;
    fputs(hot->count ? "<p class=\"faint\">A loop's figures leave out its inner loops and what it calls.</p>\n"
                     : "<p>The program ran no loop.</p>\n",
          out);
    fputs("</html>\n", out);
    return true;
}
