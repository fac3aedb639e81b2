#include "cli/pmu_events.h"

#include "sim/timing/timing.h"

#include <inttypes.h>

enum { GENERATIONS = 3, MAX_TERMS = 2 };

typedef struct PmuEvent {
    uint16_t numbers[GENERATIONS]; // on V60 and V62, from V65, and from V68; 0 where it is not known
    const char *name;
    Cost terms[MAX_TERMS]; // of its sum; COST_CYCLES ends them
} PmuEvent;

#define ALL(number) {number, number, number}

static const PmuEvent events[] = {
    {ALL(0x04), "COMMITTED_PKT_BSB", {EVENT_BACK_SKIP_BACK}},
    {ALL(0x07), "COMMITTED_PKT_B2B", {EVENT_BACK_TO_BACK}},
    {ALL(0x12), "ICACHE_DEMAND_MISS", {EVENT_FETCH_MISSES}},
    {ALL(0x13), "DCACHE_DEMAND_MISS", {EVENT_LOAD_MISSES}},
    {{0, 0x14, 0x14}, "DCACHE_STORE_MISS", {EVENT_STORE_MISSES}},
    {ALL(0x30), "COMMITTED_LOADS", {EVENT_LOADS}},
    {ALL(0x31), "COMMITTED_STORES", {EVENT_STORES}},
    {ALL(0x40), "AXI_READ_REQUEST", {EVENT_BUS_READS}},
    {ALL(0x42), "AXI_WRITE_REQUEST", {EVENT_BUS_WRITES}},
    {ALL(0x51), "REDIRECT_BIMODAL_MISPREDICT", {EVENT_MISPREDICTS}},
    {ALL(0x52), "REDIRECT_TARGET_MISPREDICT", {EVENT_INDIRECT_JUMPS}},
    {ALL(0x7c), "L2_DU_READ_ACCESS", {EVENT_LOAD_MISSES, EVENT_DCFETCH_MISSES}},
    {ALL(0x7d), "L2_DU_READ_MISS", {EVENT_L2_LOAD_MISSES}},
    {ALL(0x7e), "L2FETCH_ACCESS", {EVENT_L2FETCH_LINES}},
    {ALL(0x7f), "L2FETCH_MISS", {EVENT_L2FETCH_MISSES}},
    {ALL(0x8b), "L2_DU_STORE_ACCESS", {EVENT_STORE_MISSES}},
    {ALL(0x8c), "L2_DU_STORE_MISS", {EVENT_L2_STORE_MISSES}},
    {ALL(0x91), "L2FETCH_COMMAND", {EVENT_L2FETCHES}},
    {ALL(0xa1), "DU_BANK_CONFLICT_REPLAY", {EVENT_BANK_CONFLICTS}},
    {ALL(0xc4), "DCFETCH_HIT", {EVENT_DCFETCH_HITS}},
    {ALL(0xc5), "DCFETCH_MISS", {EVENT_DCFETCH_MISSES}},
    {{0xe8, 0xe7, 0xe7}, "REDIRECT_PVIEW_CYCLES", {STALL_BRANCH}},
    {{0xe7, 0xe8, 0xe8}, "IU_NO_PKT_PVIEW_CYCLES", {STALL_FETCH, STALL_FETCH_CROSSING}},
    {ALL(0xe9), "DU_CACHE_MISS_PVIEW_CYCLES", {STALL_DATA}},
    {ALL(0xea), "DU_BUSY_OTHER_PVIEW_CYCLES", {STALL_BANK_CONFLICT, STALL_NEW_VALUE_STORE}},
    {ALL(0xeb), "CU_BUSY_PVIEW_CYCLES", {STALL_DEPENDENCY, STALL_SLOW_INSTRUCTION}},
    {{0xf1, 0, 0}, "COPROC_PKT_COUNT", {EVENT_HVX_PACKETS}},
    {{0xf3, 0, 0}, "COPROC_REGISTER_STALL_CYCLES", {STALL_HVX_DEPENDENCY}},
    {{0xf4, 0, 0}, "COPROC_LOAD_STALL_CYCLES", {STALL_VECTOR_DATA, STALL_STORE_TO_LOAD}},
    {{0xfc, 0, 0}, "COPROC_L2_LOAD_MISS", {EVENT_VECTOR_LOAD_MISSES}},
    {{0, 0x104, 0x101}, "HVX_REG_ORDER", {STALL_HVX_DEPENDENCY}},
    {{0, 0x106, 0x103}, "HVX_LD_L2_OUTSTANDING", {STALL_VECTOR_DATA, STALL_STORE_TO_LOAD}},
    {{0, 0x113, 0x111}, "HVX_PKT", {EVENT_HVX_PACKETS}},
    {{0, 0x11d, 0}, "HVX_L2_LOAD_MISS", {EVENT_VECTOR_LOAD_MISSES}},
};

void print_timed_events(const Machine *machine, FILE *out) {
    Costs costs = sites_total(timing_sites(machine->cycle_model));
    unsigned generation = (machine_arch(machine) >= ARCH_V65) + (machine_arch(machine) >= ARCH_V68);
    for (const PmuEvent *event = events; event < events + sizeof events / sizeof *events; event++) {
        uint64_t count = 0;
        for (unsigned i = 0; i < MAX_TERMS && event->terms[i] != COST_CYCLES; i++) count += costs.of[event->terms[i]];
        if (event->numbers[generation])
            fprintf(out, "0x%02x:%s:%" PRIu64 "\n", event->numbers[generation], event->name, count);
    }
}
