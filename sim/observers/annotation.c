#include "sim/observers/annotation.h"

#include "sim/observers/loop_analysis.h"

enum { PACKET_COLUMN = 24 };

static void print_stall(void *out, Cost stall, double cycles, const char *words) {
    (void)cycles;
    if (stall != STALL_HVX_ISSUE) fprintf(out, "%*s    %s\n", PACKET_COLUMN, "", words);
}

static void print_packet(const Counts *counts, const Loop *loop, const PacketProfile *profile, FILE *out) {
    const TargetNamer namer = place_namer(counts->machine);
    PacketUse use;
    find_packet_use(&use, counts, profile);
    fprintf(out, "%9.2f  ", per_pass(loop, use.site->costs.of[COST_CYCLES]));
    for (unsigned slot = SLOT_COUNT; slot--;) fputc(slot_use(use.slots[slot]), out);
    fputs("   ", out);
    for (unsigned unit = 0; unit < HVX_UNIT_COUNT; unit++) fputc(use.units >> unit & 1 ? "PSMM"[unit] : '.', out);
    fprintf(out, "  0x%08x %s\n", profile->address, disassemble_packet(&use.packet, &namer).text);
    visit_stalls(counts, loop, use.site, print_stall, out);
}

static void print_loop(const Counts *counts, const HotLoops *hot, const Loop *loop, FILE *out) {
    fprintf(out, "\nLoop %td, %s\n%s\n\n%9s  slots  HVX\n", loop + 1 - hot->loops,
            place_code(counts->machine, loop->address).text, describe_loop(hot, loop).text, "cycles");
    Place shown = {""};
    for (size_t i = 0; i < loop->packet_count; i++) {
        uint32_t address = loop->packets[i]->address;
        Place line = machine_line_near(counts->machine, address) ? place_line(counts->machine, address) : shown;
        if (strcmp(line.text, shown.text) != 0) fprintf(out, "%*s%s\n", PACKET_COLUMN, "", (shown = line).text);
        print_packet(counts, loop, loop->packets[i], out);
    }
    fprintf(out, "\n%s\n", describe_bound(counts, loop).text);
}

void annotation_write(const Counts *counts, const HotLoops *hot, const char *cut_short, FILE *out) {
    if (cut_short) fprintf(out, "cut short by %s\n", cut_short);
    if (!hot->count) {
        fputs("The program ran no loop.\n", out);
        return;
    }
    fputs(
        "Cycles are for each pass, without inner loops and calls. A packet takes one, or two after another with HVX.\n"
        "Slots 3 to 0: A scalar, V vector, L load, S store, J jump. HVX units: P permute, S shift, M multiply.\n",
        out);
    for (const Loop *loop = hot->loops; loop < hot->loops + hot->count; loop++) print_loop(counts, hot, loop, out);
}
