#include "sim/observers/statistics.h"

#include "sim/observers/timing_statistics.h"
#include "sim/core/symbolizer.h"
#include "loader/demangle.h"
#include "base/array.h"
#include "base/escape.h"

#include <inttypes.h>
#include <sys/param.h>

enum { TOP_FUNCTIONS = 10, NAME_COLUMNS = 120, MAX_FILL = PROFILE_MAX_INSTRUCTIONS };

// Adding up.

bool statistics_add_share(Shares *shares, Share share) {
    if (!share.count) return true;
    if (!ARRAY_RESERVE(shares->list, shares->count + 1, &shares->room) || !shares->list) return false;
    Share *end = shares->list + shares->count;
    if (shares->count && end[-1].name == share.name && end[-1].address == share.address)
        end[-1].count += share.count, end[-1].cycles += share.cycles;
    else
        shares->list[shares->count++] = share;
    return true;
}

static void add_mix(Mix *sum, const Mix *mix) {
    sum->total.packets += mix->total.packets;
    sum->total.instructions += mix->total.instructions;
    sum->total.hvx_instructions += mix->total.hvx_instructions;
    sum->hvx_packets += mix->hvx_packets;
    sum->is_timed |= mix->is_timed;
    sum->cycles += mix->cycles;
    costs_add(&sum->costs, &mix->costs);
    for (unsigned fill = 0; fill <= MAX_FILL; fill++) sum->fill[fill] += mix->fill[fill];
}

bool statistics_add(Statistics *statistics, const Counts *counts) {
    Mix mix = {.total = counts->total, .is_timed = counts->sites, .cycles = counts->cycles};
    if (counts->sites) mix.costs = sites_total(counts->sites);
    uint64_t issued[OPCODE_COUNT] = {0};
    for (size_t i = 0; i < counts->packet_count; i++) {
        const PacketProfile *packet = counts->packets[i];
        mix.fill[packet->instruction_count] += packet->runs;
        mix.hvx_packets += packet->hvx_count ? packet->runs : 0;
        for (unsigned n = 0; n < packet->instruction_count; n++) issued[packet->opcodes[n]] += packet->runs;
        const Symbol *symbol = machine_symbol_at(counts->machine, packet->address) ?: &(Symbol){.name = "???"};
        uint64_t cycles = counts->sites ? site_of(counts, packet)->costs.of[COST_CYCLES] : 0;
        if (!statistics_add_share(&statistics->functions, (Share){symbol->name, packet->runs, symbol->address, cycles}))
            return false;
    }
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (!statistics_add_share(&statistics->instructions, (Share){isa_tag(opcode), issued[opcode], 0, 0}))
            return false;
    add_mix(&statistics->mix, &mix);
    return true;
}

// Each share is followed by its name, and one without a count ends them.
static void save_shares(const Shares *shares, FILE *out) {
    for (size_t i = 0; i <= shares->count; i++) {
        const Share *share = i < shares->count ? &shares->list[i] : &(Share){.name = ""};
        fwrite(share, sizeof *share, 1, out);
        fwrite(share->name, strlen(share->name) + 1, 1, out);
    }
}

static bool merge_shares(Shares *shares, const char **saved) {
    for (Share share;;) {
        memcpy(&share, *saved, sizeof share);
        share.name = *saved + sizeof share;
        *saved = strchr(share.name, '\0') + 1;
        if (!share.count) return true;
        if (!statistics_add_share(shares, share)) return false;
    }
}

void statistics_save(const Statistics *statistics, FILE *out) {
    fwrite(&statistics->mix, sizeof statistics->mix, 1, out);
    save_shares(&statistics->functions, out);
    save_shares(&statistics->instructions, out);
}

bool statistics_merge(Statistics *statistics, const char *saved) {
    Mix mix;
    memcpy(&mix, saved, sizeof mix);
    saved += sizeof mix;
    add_mix(&statistics->mix, &mix);
    return merge_shares(&statistics->functions, &saved) && merge_shares(&statistics->instructions, &saved);
}

static int compare_owners(const void *left, const void *right) {
    const Share *a = left, *b = right;
    return a->address == b->address ? strcmp(a->name, b->name) : a->address < b->address ? -1 : 1;
}

static int compare_counts(const void *left, const void *right) {
    const Share *a = left, *b = right;
    if (a->cycles != b->cycles) return a->cycles > b->cycles ? -1 : 1;
    return a->count == b->count ? strcmp(a->name, b->name) : a->count > b->count ? -1 : 1;
}

static void rank(Shares *shares) {
    if (!shares->count) return;
    qsort(shares->list, shares->count, sizeof(Share), compare_owners);
    Share *last = shares->list;
    for (const Share *share = last + 1; share < shares->list + shares->count; share++)
        if (compare_owners(last, share) == 0)
            last->count += share->count, last->cycles += share->cycles;
        else
            *++last = *share;
    shares->count = last + 1 - shares->list;
    qsort(shares->list, shares->count, sizeof(Share), compare_counts);
}

void statistics_rank(Statistics *statistics) {
    rank(&statistics->functions);
    rank(&statistics->instructions);
}

void statistics_release(Statistics *statistics) {
    free(statistics->functions.list);
    free(statistics->instructions.list);
}

// Writing.

static void print_shares(const Shares *shares, size_t most, uint64_t whole, FILE *out) {
    for (size_t i = 0; i < MIN(shares->count, most); i++) {
        uint64_t amount = shares->list[i].cycles ?: shares->list[i].count;
        fprintf(out, "%7.1f%% %14" PRIu64 "  ", 100 * ratio(amount, whole), amount);
        Demangled full, brief;
        put_line(abbreviate(demangle(shares->list[i].name, &full), NAME_COLUMNS, &brief), out);
    }
}

static void print_if_cut_short(const Statistics *statistics, FILE *out) {
    if (statistics->cut_short) fprintf(out, "cut short by %s\n", statistics->cut_short);
}

void statistics_write_summary(const Statistics *statistics, double seconds, FILE *out) {
    const Mix *mix = &statistics->mix;
    const Counters *total = &mix->total;
    print_if_cut_short(statistics, out);
    fprintf(out, "packets: %" PRIu64 "\ninstructions: %" PRIu64 "\nHVX instructions: %" PRIu64 "\n", total->packets,
            total->instructions, total->hvx_instructions);
    fprintf(out, "time: %.3f s\nspeed: %.1f million packets/s\n", seconds, (double)total->packets / seconds / 1e6);
    fprintf(out, "packet fill: %.2f instructions (", ratio(total->instructions, total->packets));
    for (unsigned fill = 1; fill <= MAX_FILL; fill++)
        fprintf(out, "%u in %.1f%%%s", fill, 100 * ratio(mix->fill[fill], total->packets),
                fill < MAX_FILL ? ", " : ")\n");
    fprintf(out, "HVX share: %.1f%% of instructions, in %.1f%% of packets\n",
            100 * ratio(total->hvx_instructions, total->instructions), 100 * ratio(mix->hvx_packets, total->packets));
    if (mix->is_timed) timing_write_summary(mix->cycles, &mix->costs, total->packets, out);
    fprintf(out, "top functions, by their own %s:\n", mix->is_timed ? "cycles" : "packets");
    print_shares(&statistics->functions, TOP_FUNCTIONS, mix->is_timed ? mix->costs.of[COST_CYCLES] : total->packets,
                 out);
}

void statistics_write_histogram(const Statistics *statistics, FILE *out) {
    print_if_cut_short(statistics, out);
    print_shares(&statistics->instructions, SIZE_MAX, statistics->mix.total.instructions, out);
}

static void print_json_string(const char *text, FILE *out) {
    fputc('"', out);
    put_string(text, SYNTAX_JSON, out);
    fputc('"', out);
}

static void print_json_shares(const char *list, const char *unit, const Shares *shares, FILE *out) {
    fprintf(out, ",\n  \"%s\": [", list);
    for (size_t i = 0; i < shares->count; i++) {
        fprintf(out, "%s\n    {\"name\": ", i ? "," : "");
        Demangled buffer;
        const char *symbol = shares->list[i].name, *name = demangle(symbol, &buffer);
        print_json_string(name, out);
        if (name != symbol) {
            fputs(", \"symbol\": ", out);
            print_json_string(symbol, out);
        }
        fprintf(out, ", \"%s\": %" PRIu64, unit, shares->list[i].count);
        if (shares->list[i].cycles) fprintf(out, ", \"cycles\": %" PRIu64, shares->list[i].cycles);
        fputc('}', out);
    }
    fputs("\n  ]", out);
}

void statistics_write_json(const Statistics *statistics, const char *program, FILE *out) {
    const Mix *mix = &statistics->mix;
    const Counters *total = &mix->total;
    fprintf(out, "{\n  \"version\": %d,\n  \"program\": ", STATISTICS_VERSION);
    print_json_string(program, out);
    if (statistics->cut_short) {
        fputs(",\n  \"cut_short\": ", out);
        print_json_string(statistics->cut_short, out);
    }
    fprintf(out, ",\n  \"packets\": %" PRIu64 ",\n  \"instructions\": %" PRIu64, total->packets, total->instructions);
    fprintf(out, ",\n  \"hvx_packets\": %" PRIu64 ",\n  \"hvx_instructions\": %" PRIu64, mix->hvx_packets,
            total->hvx_instructions);
    fputs(",\n  \"packet_fill\": {", out);
    for (unsigned fill = 1; fill <= MAX_FILL; fill++)
        fprintf(out, "\"%u\": %" PRIu64 "%s", fill, mix->fill[fill], fill < MAX_FILL ? ", " : "}");
    if (mix->is_timed) timing_write_json(mix->cycles, &mix->costs, out);
    print_json_shares("functions", "packets", &statistics->functions, out);
    print_json_shares("histogram", "count", &statistics->instructions, out);
    fputs("\n}\n", out);
}
