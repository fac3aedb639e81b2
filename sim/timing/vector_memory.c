#include "sim/timing/vector_memory.h"

#include "sim/timing/l2.h"

#include <sys/param.h>

// Vector packets wait in a queue, and an access asks for its line when it joins that. So misses overlap: while one
// holds the vector unit up, those behind it are already on their way. This is how long ago the packet joined.
static uint64_t time_in_queue(const Visit *visit) {
    const Parameters *parameters = visit->hierarchy->parameters;
    HierarchyState *state = visit->hierarchy->state;
    uint64_t length = (uint64_t)parameters->vector_queue * parameters->hvx_gap, at = visit->now - state->vector_stalls;
    for (; state->first_stall != state->end_stall; state->first_stall++) {
        const VectorStall *oldest = &state->stalls[state->first_stall % RECENT_STALLS];
        if (oldest->at + length > at && state->end_stall - state->first_stall < RECENT_STALLS) break;
        state->recent_vector_stalls -= oldest->cycles;
    }
    return MIN(length + state->recent_vector_stalls, visit->now);
}

static void hold_queue(Visit *visit, uint64_t until) {
    HierarchyState *state = visit->hierarchy->state;
    if (until <= visit->now) return;
    time_in_queue(visit); // which makes room
    uint64_t cycles = until - visit->now;
    state->stalls[state->end_stall++ % RECENT_STALLS] = (VectorStall){visit->now - state->vector_stalls, cycles};
    state->vector_stalls += cycles;
    state->recent_vector_stalls += cycles;
    visit_wait(visit, STALL_VECTOR_DATA, until);
}

// It always hits there.
static bool reaches_vtcm(const Hierarchy *hierarchy, uint32_t address, unsigned bytes) {
    if (!is_in_vtcm(hierarchy, address)) return false;
    set_vector_passes(hierarchy, address, bytes,
                      vector_passes(hierarchy, address, bytes) |
                          for_each_granule(PASS_VECTOR_LOAD | PASS_VECTOR_STORE, bytes));
    return true;
}

void vector_reach_for_load(Visit *visit, uint32_t address, unsigned bytes) {
    const Hierarchy *hierarchy = visit->hierarchy;
    const Cache *l2 = &hierarchy->l2;
    if (reaches_vtcm(hierarchy, address, bytes)) return;
    uint64_t ready = 0;
    bool has_missed = false;
    for (uint32_t at = address; at - address < bytes; at += cache_line_bytes(l2)) {
        if (*pass_byte(hierarchy, at) & PASS_VECTOR_LOAD) continue;
        Line *line = l2_find(visit, at);
        has_missed |= !line;
        if (!line) line = l2_allocate(visit, at, visit->now - time_in_queue(visit), true);
        ready = MAX(ready, line->ready);
        cache_change(l2, line, LINE_USED, LINE_PENDING);
    }
    if (has_missed) visit_count(visit, EVENT_VECTOR_LOAD_MISSES);
    hold_queue(visit, ready);
}

static void drop_from_l1(const Hierarchy *hierarchy, uint32_t address, unsigned bytes) {
    for (uint32_t at = address; at - address < bytes; at += GRANULE_BYTES)
        if (*pass_byte(hierarchy, at) & IN_DATA_CACHE)
            cache_change(&hierarchy->data, cache_find(&hierarchy->data, at), 0, LINE_STATES - 1);
}

// It waits only while the bus has no room. A load need not wait for a line that the store has filled.
void vector_reach_for_store(Visit *visit, uint32_t address, unsigned bytes) {
    const Hierarchy *hierarchy = visit->hierarchy;
    const Cache *l2 = &hierarchy->l2;
    if (reaches_vtcm(hierarchy, address, bytes)) return;
    drop_from_l1(hierarchy, address, bytes);
    bool has_missed = false, fills = bytes >= cache_line_bytes(l2);
    for (uint32_t at = address; at - address < bytes; at += cache_line_bytes(l2)) {
        if (*pass_byte(hierarchy, at) & PASS_VECTOR_STORE) continue;
        Line *line = l2_find(visit, at);
        if (!line) {
            has_missed = true;
            hold_queue(visit, bus_free_time(hierarchy));
            line = l2_allocate(visit, at, visit->now - time_in_queue(visit),
                               !fills || hierarchy->parameters->vector_store_reads);
        }
        if (fills) line->ready = 0;
        cache_change(l2, line, LINE_USED | LINE_DIRTY, fills ? LINE_PENDING : 0);
    }
    if (has_missed) visit_count(visit, EVENT_VECTOR_STORE_MISSES);
}
