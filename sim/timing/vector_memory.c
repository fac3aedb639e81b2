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

static void hold_queue(Visit *visit, Cost stall, uint64_t until) {
    HierarchyState *state = visit->hierarchy->state;
    if (until <= visit->now) return;
    time_in_queue(visit); // which makes room
    uint64_t cycles = until - visit->now;
    state->stalls[state->end_stall++ % RECENT_STALLS] = (VectorStall){visit->now - state->vector_stalls, cycles};
    state->vector_stalls += cycles;
    state->recent_vector_stalls += cycles;
    visit_wait(visit, stall, until);
}

static void load_from_vtcm(Visit *visit, uint32_t address, unsigned bytes) {
    const Gathered *gathers = visit->hierarchy->state->gathers;
    for (const Gathered *gathered = gathers; gathered < gathers + RECENT_GATHERS; gathered++)
        if (gathered->address == address) hold_queue(visit, STALL_STORE_TO_LOAD, gathered->ready);
    for (unsigned at = 0; at < bytes; at += GRANULE_BYTES)
        *pass_byte(visit->hierarchy, address + at) |= PASS_VECTOR_LOAD;
}

void vector_load(Visit *visit, uint32_t address, unsigned bytes) {
    const Hierarchy *hierarchy = visit->hierarchy;
    const Cache *l2 = &hierarchy->l2;
    if (is_in_vtcm(hierarchy, address)) {
        load_from_vtcm(visit, address, bytes);
        return;
    }
    uint64_t ready = 0;
    bool has_missed = false, was_stored = false;
    for (uint32_t at = address; at - address < bytes; at += cache_line_bytes(l2)) {
        if (*pass_byte(hierarchy, at) & PASS_VECTOR_LOAD) continue;
        Line *line = l2_find(visit, at);
        has_missed |= !line;
        if (!line) line = l2_allocate(visit, at, visit->now - time_in_queue(visit), true);
        if (line->ready > ready) ready = line->ready, was_stored = line->state & LINE_STORED;
        cache_change(l2, line, LINE_USED, LINE_PENDING | LINE_STORED);
    }
    if (has_missed) visit_count(visit, EVENT_VECTOR_LOAD_MISSES);
    hold_queue(visit, was_stored ? STALL_STORE_TO_LOAD : STALL_VECTOR_DATA, ready);
}

static void gather_into_vtcm(const Visit *visit, uint32_t address, unsigned bytes) {
    const Hierarchy *hierarchy = visit->hierarchy;
    hierarchy->state->gathers[hierarchy->state->next_gather++ % RECENT_GATHERS] =
        (Gathered){address, visit->now + hierarchy->parameters->gather_to_load};
    for (unsigned at = 0; at < bytes; at += GRANULE_BYTES) *pass_byte(hierarchy, address + at) &= ~PASS_VECTOR_LOAD;
}

static void drop_from_l1(const Hierarchy *hierarchy, uint32_t address, unsigned bytes) {
    for (uint32_t at = address; at - address < bytes; at += GRANULE_BYTES)
        if (*pass_byte(hierarchy, at) & IN_DATA_CACHE)
            cache_change(&hierarchy->data, cache_find(&hierarchy->data, at), 0, LINE_STATES - 1);
}

// It waits only while the bus has no room.
void vector_store(Visit *visit, uint32_t address, unsigned bytes, bool is_gathered) {
    const Hierarchy *hierarchy = visit->hierarchy;
    const Parameters *parameters = hierarchy->parameters;
    const Cache *l2 = &hierarchy->l2;
    if (is_gathered && is_in_vtcm(hierarchy, address)) gather_into_vtcm(visit, address, bytes);
    if (!is_cached(hierarchy, address)) return;
    drop_from_l1(hierarchy, address, bytes);
    bool has_missed = false;
    for (uint32_t at = address; at - address < bytes; at += cache_line_bytes(l2)) {
        Line *line = l2_find(visit, at);
        if (!line) {
            has_missed = true;
            hold_queue(visit, STALL_VECTOR_DATA, bus_free_time(hierarchy));
            line = l2_allocate(visit, at, visit->now - time_in_queue(visit),
                               parameters->vector_store_reads || bytes < cache_line_bytes(l2));
        }
        uint64_t stored = visit->now + (is_gathered ? parameters->gather_to_load : parameters->store_to_load);
        cache_change(l2, line, LINE_USED | LINE_DIRTY | LINE_PENDING | (stored >= line->ready ? LINE_STORED : 0), 0);
        line->ready = MAX(line->ready, stored);
    }
    if (has_missed) visit_count(visit, EVENT_VECTOR_STORE_MISSES);
}
