// L2, with the bus behind it and the engine of l2fetch.
#pragma once

#include "sim/timing/hierarchy.h"

// When the bus can take one more line, and when it has none left.
uint64_t bus_free_time(const Hierarchy *hierarchy);
uint64_t bus_idle_time(const Hierarchy *hierarchy);

void l2_write_back(const Visit *visit, uint64_t time);

// Gives the line of an address that has missed. If it `reads`, that is asked for at `time`.
Line *l2_allocate(const Visit *visit, uint32_t address, uint64_t time, bool reads);

// With a `descriptor` as l2fetch has it in a pair of registers.
void l2_start_prefetch(const Visit *visit, uint32_t address, uint64_t descriptor);

// Nothing runs in the background, so each visit first sees to the lines that would have been asked for by then.
void l2_prefetch_until_now(const Visit *visit);

static inline Line *l2_find(const Visit *visit, uint32_t address) {
    const HierarchyState *state = visit->hierarchy->state;
    if (state->prefetch_count && state->prefetch_time <= visit->now) l2_prefetch_until_now(visit);
    return cache_find(&visit->hierarchy->l2, address);
}
