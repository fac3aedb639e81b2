#include "sim/observers/timing_statistics.h"

#include <inttypes.h>
#include <string.h>

enum { CYCLES_PER_THREAD_CYCLE = 2 };

static void print_misses(const char *what, uint64_t misses, uint64_t accesses, FILE *out) {
    if (accesses)
        fprintf(out, "  %-22s %14" PRIu64 " of %14" PRIu64 " %6.2f%%\n", what, misses, accesses,
                100 * ratio(misses, accesses));
}

void timing_write_summary(uint64_t cycles, const Costs *costs, uint64_t packets, FILE *out) {
    const uint64_t *of = costs->of;
    fprintf(out, "cycles: %" PRIu64 " (%.2f for each packet)\n", cycles, ratio(cycles, packets));
    fprintf(out, "the threads' cycles went on:\n%7.1f%% %14" PRIu64 "  issuing packets\n",
            100 * ratio(packets, of[COST_CYCLES]), packets);
    FOR_EACH_STALL(stall)
        if (of[stall])
            fprintf(out, "%7.1f%% %14" PRIu64 "  %s\n", 100 * ratio(of[stall], of[COST_CYCLES]), of[stall],
                    cost_names[stall].words);
    fputs("misses:\n", out);
    print_misses("L1, packets", of[EVENT_FETCH_MISSES], packets, out);
    print_misses("L1, scalar loads", of[EVENT_LOAD_MISSES], of[EVENT_LOADS], out);
    print_misses("L1, scalar stores", of[EVENT_STORE_MISSES], of[EVENT_STORES], out);
    print_misses("L2, scalar loads", of[EVENT_L2_LOAD_MISSES], of[EVENT_LOAD_MISSES] + of[EVENT_DCFETCH_MISSES], out);
    print_misses("L2, vector loads", of[EVENT_VECTOR_LOAD_MISSES], of[EVENT_VECTOR_LOADS], out);
    print_misses("L2, vector stores", of[EVENT_VECTOR_STORE_MISSES], of[EVENT_VECTOR_STORES], out);
    print_misses("L2, lines of l2fetch", of[EVENT_L2FETCH_MISSES], of[EVENT_L2FETCH_LINES], out);
    fprintf(out, "main memory: %" PRIu64 " lines read, %" PRIu64 " written\nmispredicted branches: %" PRIu64 "\n",
            of[EVENT_BUS_READS], of[EVENT_BUS_WRITES], of[EVENT_MISPREDICTS]);
}

static void print_group(const char *before, const char *group, const Costs *costs, FILE *out) {
    const char *separator = "";
    fprintf(out, "%s\"%s\": {", before, group);
    for (Cost cost = FIRST_STALL; cost < COST_COUNT; cost++)
        if (!strcmp(cost_names[cost].group, group))
            fprintf(out, "%s\"%s\": %" PRIu64, separator, cost_names[cost].key, costs->of[cost]), separator = ", ";
    fputc('}', out);
}

void timing_write_json(uint64_t cycles, const Costs *costs, FILE *out) {
    fprintf(out, ",\n  \"cycles\": %" PRIu64 ",\n  \"thread_cycles\": %" PRIu64, cycles,
            (cycles + 1) / CYCLES_PER_THREAD_CYCLE);
    print_group(",\n  ", "stalls", costs, out);
    print_group(",\n  \"caches\": {\n    ", "l1i", costs, out);
    print_group(",\n    ", "l1d", costs, out);
    print_group(",\n    ", "l2", costs, out);
    print_group(",\n    ", "memory", costs, out);
    print_group("\n  },\n  ", "branches", costs, out);
    print_group(",\n  ", "issue", costs, out);
}
