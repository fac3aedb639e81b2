// What a run spent its packets on, for people and as JSON.
#include "sim/observers/counts.h"

#include "sim/core/symbolizer.h"
#include "base/escape.h"

#include <inttypes.h>
#include <stdlib.h>

enum { JSON_VERSION = 1, TOP_FUNCTIONS = 10, MAX_FILL = PROFILE_MAX_INSTRUCTIONS };

// A function's packets, or the times that an instruction was issued.
typedef struct Share {
    const char *name;
    uint64_t count;
} Share;

typedef struct Mix {
    uint64_t fill[MAX_FILL + 1]; // packets, by their number of instructions
    uint64_t hvx_packets;
    size_t function_count, instruction_count;
    Share *functions;
    Share instructions[OPCODE_COUNT];
} Mix;

static int compare_shares(const void *left, const void *right) {
    const Share *a = left, *b = right;
    return a->count == b->count ? strcmp(a->name, b->name) : a->count > b->count ? -1 : 1;
}

// Puts the largest first, and gives the number that are not zero.
static size_t rank(Share *shares, size_t count) {
    qsort(shares, count, sizeof *shares, compare_shares);
    while (count && !shares[count - 1].count) count--;
    return count;
}

static void measure_mix(const Counts *counts, Mix *mix) {
    memset(mix, 0, sizeof *mix);
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) mix->instructions[opcode].name = isa_tag(opcode);
    for (size_t i = 0; i < counts->packet_count; i++) {
        const PacketProfile *packet = counts->packets[i];
        mix->fill[packet->instruction_count] += packet->runs;
        mix->hvx_packets += packet->hvx_count ? packet->runs : 0;
        for (unsigned n = 0; n < packet->instruction_count; n++)
            mix->instructions[packet->opcodes[n]].count += packet->runs;
    }
    mix->instruction_count = rank(mix->instructions, OPCODE_COUNT);
}

// With the functions too, which the caller frees. False if the host is out of memory.
static bool measure_all(const Counts *counts, Mix *mix) {
    measure_mix(counts, mix);
    Share *shares = mix->functions = calloc(counts->packet_count + 1, sizeof *shares);
    if (!shares) return false;
    Share *last = shares;
    shares->name = "???";
    for (size_t i = 0; i < counts->packet_count; i++) {
        const Symbol *symbol = machine_symbol_at(counts->machine, counts->packets[i]->address);
        if (symbol && symbol->name != last->name) (++last)->name = symbol->name;
        (symbol ? last : shares)->count += counts->packets[i]->runs;
    }
    mix->function_count = rank(shares, last + 1 - shares);
    return true;
}

static double ratio(uint64_t part, uint64_t whole) { return whole ? (double)part / (double)whole : 0; }

static void print_shares(const Share *shares, size_t count, uint64_t whole, FILE *out) {
    for (const Share *share = shares; share < shares + count; share++) {
        fprintf(out, "%7.1f%% %14" PRIu64 "  ", 100 * ratio(share->count, whole), share->count);
        put_line(share->name, out);
    }
}

static void print_if_cut_short(const Counts *counts, FILE *out) {
    if (counts->cut_short) fprintf(out, "cut short by %s\n", counts->cut_short);
}

bool counts_write_summary(const Counts *counts, double seconds, FILE *out) {
    const Counters *total = &counts->machine->state.counters;
    Mix mix;
    if (!measure_all(counts, &mix)) return false;
    print_if_cut_short(counts, out);
    fprintf(out, "packets: %" PRIu64 "\ninstructions: %" PRIu64 "\nHVX instructions: %" PRIu64 "\n", total->packets,
            total->instructions, total->hvx_instructions);
    fprintf(out, "time: %.3f s\nspeed: %.1f million packets/s\n", seconds, (double)total->packets / seconds / 1e6);
    fprintf(out, "packet fill: %.2f instructions (", ratio(total->instructions, total->packets));
    for (unsigned fill = 1; fill <= MAX_FILL; fill++)
        fprintf(out, "%u in %.1f%%%s", fill, 100 * ratio(mix.fill[fill], total->packets),
                fill < MAX_FILL ? ", " : ")\n");
    fprintf(out, "HVX share: %.1f%% of instructions, in %.1f%% of packets\ntop functions, by their own packets:\n",
            100 * ratio(total->hvx_instructions, total->instructions), 100 * ratio(mix.hvx_packets, total->packets));
    print_shares(mix.functions, mix.function_count < TOP_FUNCTIONS ? mix.function_count : TOP_FUNCTIONS, total->packets,
                 out);
    free(mix.functions);
    return true;
}

void counts_write_histogram(const Counts *counts, FILE *out) {
    Mix mix;
    measure_mix(counts, &mix);
    print_if_cut_short(counts, out);
    print_shares(mix.instructions, mix.instruction_count, counts->machine->state.counters.instructions, out);
}

static void print_json_string(const char *text, FILE *out) {
    fputc('"', out);
    put_string(text, SYNTAX_JSON, out);
    fputc('"', out);
}

static void print_json_shares(const char *list, const char *unit, const Share *shares, size_t count, FILE *out) {
    fprintf(out, ",\n  \"%s\": [", list);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s\n    {\"name\": ", i ? "," : "");
        print_json_string(shares[i].name, out);
        fprintf(out, ", \"%s\": %" PRIu64 "}", unit, shares[i].count);
    }
    fputs("\n  ]", out);
}

bool counts_write_json(const Counts *counts, FILE *out) {
    const Counters *total = &counts->machine->state.counters;
    Mix mix;
    if (!measure_all(counts, &mix)) return false;
    fprintf(out, "{\n  \"version\": %d,\n  \"program\": ", JSON_VERSION);
    print_json_string(counts->machine->options.program, out);
    if (counts->cut_short) fprintf(out, ",\n  \"cut_short\": \"%s\"", counts->cut_short);
    fprintf(out, ",\n  \"packets\": %" PRIu64 ",\n  \"instructions\": %" PRIu64, total->packets, total->instructions);
    fprintf(out, ",\n  \"hvx_packets\": %" PRIu64 ",\n  \"hvx_instructions\": %" PRIu64, mix.hvx_packets,
            total->hvx_instructions);
    fputs(",\n  \"packet_fill\": {", out);
    for (unsigned fill = 1; fill <= MAX_FILL; fill++)
        fprintf(out, "\"%u\": %" PRIu64 "%s", fill, mix.fill[fill], fill < MAX_FILL ? ", " : "}");
    print_json_shares("functions", "packets", mix.functions, mix.function_count, out);
    print_json_shares("histogram", "count", mix.instructions, mix.instruction_count, out);
    fputs("\n}\n", out);
    free(mix.functions);
    return true;
}
