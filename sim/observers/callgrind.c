#include "sim/observers/callgrind.h"

#include "sim/core/symbolizer.h"
#include "loader/lines.h"
#include "loader/source_path.h"
#include "base/escape.h"

#include <inttypes.h>

#define UNKNOWN "???"

typedef struct Position {
    const Image *image;
    const Symbol *function;
    const SourceLine *line, *first_line; // the latter is the function's
} Position;

static Position position_of(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    if (!image) return (Position){0};
    Position position = {image, symbol_at(image, address), .line = machine_line_near(machine, address)};
    if (position.function) position.first_line = function_line(image, position.function->address);
    return position;
}

static void print_name(const char *key, const char *name, FILE *out) {
    fputs(key, out);
    fputc('=', out);
    put_line(name, out);
}

static void print_file(const char *key, const SourceLine *line, FILE *out) {
    print_name(key, line ? source_path(&(SourcePath){0}, line) : UNKNOWN, out);
}

static void print_function(const Position *position, bool called, FILE *out) {
    print_name(called ? "cob" : "ob", position->image ? position->image->path : UNKNOWN, out);
    print_file(called ? "cfi" : "fl", position->first_line, out);
    print_name(called ? "cfn" : "fn", position->function ? symbol_readable_name(position->function) : UNKNOWN, out);
}

static const char *file_of(const SourceLine *line) { return line ? line->file : UNKNOWN; }
static unsigned number_of(const SourceLine *line) { return line ? line->number : 0; }

// `costs` is NULL unless the run was timed.
static void print_events(uint64_t packets, const uint64_t *costs, FILE *out) {
    fprintf(out, " %" PRIu64, packets);
    for (Cost cost = 0; costs && cost < PROFILED_COSTS; cost++) fprintf(out, " %" PRIu64, costs[cost]);
    fputc('\n', out);
}

static void print_cost(uint32_t address, const SourceLine *line, uint64_t packets, const uint64_t *costs, FILE *out) {
    fprintf(out, "0x%x %u", address, number_of(line));
    print_events(packets, costs, out);
}

static void print_calls(const Machine *machine, const PacketProfile *profile, const SourceLine *line, FILE *out) {
    for (const Edge *edge = profile->edges; edge; edge = edge->next) {
        if (!edge->count || (edge->kind != EDGE_CALL && edge->kind != EDGE_TAIL_CALL)) continue;
        Position callee = position_of(machine, edge->target);
        print_function(&callee, true, out);
        fprintf(out, "calls=%" PRIu64 " 0x%x %u\n", edge->count, edge->target, number_of(callee.line));
        print_cost(profile->address, line, edge->inclusive, edge->costs, out);
    }
}

void callgrind_write_header(char *const *arguments, const char *cut_short, uint64_t packets, const uint64_t *costs,
                            FILE *out) {
    fputs("# callgrind format\nversion: 1\ncreator: hexsim\ncmd:", out);
    for (; *arguments; arguments++) {
        fputc(' ', out);
        put_string(*arguments, SYNTAX_LINE, out);
    }
    if (cut_short) fprintf(out, "\ndesc: Trigger: cut short by %s", cut_short);
    fputs("\npositions: instr line", out);
    for (Cost cost = FIRST_STALL; costs && cost < PROFILED_COSTS; cost++)
        fprintf(out, "\nevent: %s : %s %s", cost_names[cost].event, cost_names[cost].group, cost_names[cost].key);
    fputs("\nevents: Packets", out);
    for (Cost cost = 0; costs && cost < PROFILED_COSTS; cost++) fprintf(out, " %s", cost_names[cost].event);
    fputs("\nsummary:", out);
    print_events(packets, costs, out);
}

void callgrind_write_body(const Counts *counts, FILE *out) {
    const Machine *machine = counts->machine;
    Position last = {0};
    for (size_t i = 0; i < counts->packet_count; i++) {
        const PacketProfile *profile = counts->packets[i];
        Position position = position_of(machine, profile->address);
        if (i == 0 || position.image != last.image || position.function != last.function) {
            fputc('\n', out);
            print_function(&position, false, out);
            last.line = position.first_line;
        }
        if (strcmp(file_of(position.line), file_of(last.line)) != 0) print_file("fi", position.line, out);
        print_cost(profile->address, position.line, profile->runs,
                   counts->sites ? site_of(counts, profile)->costs.of : NULL, out);
        print_calls(machine, profile, position.line, out);
        last = position;
    }
}

void callgrind_write_footer(uint64_t packets, const uint64_t *costs, FILE *out) {
    fputs("\ntotals:", out);
    print_events(packets, costs, out);
}
