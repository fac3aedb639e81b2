// What the timing model counts: cycles, those that are lost by cause, and events. costs.def lists them.
#pragma once

#include "decode/row.h"

typedef enum Cost {
    COST_CYCLES,
#define STALL(constant, ...) STALL_##constant,
#define EVENT(constant, ...) EVENT_##constant,
#include "sim/timing/costs.def"
#undef STALL
#undef EVENT
    COST_COUNT,
    FIRST_STALL = STALL_DEPENDENCY,
    FIRST_EVENT = EVENT_FETCH_MISSES,
    PROFILED_COSTS = EVENT_MISPREDICTS + 1,
} Cost;

#define FOR_EACH_STALL(stall) for (Cost stall = FIRST_STALL; (stall) < FIRST_EVENT; (stall)++)

typedef struct Costs {
    uint64_t of[COST_COUNT];
} Costs;

typedef struct CostNames {
    const char *group, *key; // in JSON
    const char *event;       // for callgrind, or NULL
    const char *words;       // of a stall
} CostNames;

extern const CostNames cost_names[COST_COUNT];

void costs_add(Costs *sum, const Costs *costs);

// A result that a packet has waited for.
typedef struct Wait {
    uint32_t producer; // the packet's address
    uint16_t opcode;   // of the instruction there
    uint8_t reg;
} Wait;

static inline Cost stall_for_register(unsigned reg) {
    return reg_is_vector(reg) ? STALL_HVX_DEPENDENCY : STALL_DEPENDENCY;
}
static inline bool is_wait_for_result(Cost stall) { return stall == STALL_DEPENDENCY || stall == STALL_HVX_DEPENDENCY; }

// What one run of a packet has cost.
typedef struct PacketTiming {
    Costs costs;
    Wait wait; // if it has stalled for a result
} PacketTiming;
