#include "sim/timing/l2.h"

#include <string.h>
#include <sys/param.h>

// The bus.

uint64_t bus_free_time(const Hierarchy *hierarchy) {
    const Parameters *parameters = hierarchy->parameters;
    const HierarchyState *state = hierarchy->state;
    uint64_t backlog =
        parameters->l2_miss + parameters->misses_in_flight * howmany(parameters->l2_line, parameters->bus_bytes);
    return MAX(state->reads[state->oldest_read], state->bus_time - MIN(state->bus_time, backlog));
}

uint64_t bus_idle_time(const Hierarchy *hierarchy) { return hierarchy->state->bus_time; }

// Gives the time at which the line has crossed. Threads that run side by side each get their share of the bus.
static uint64_t cross_bus(const Visit *visit, Cost event, uint64_t earliest) {
    const Parameters *parameters = visit->hierarchy->parameters;
    HierarchyState *state = visit->hierarchy->state;
    visit_count(visit, event);
    return state->bus_time =
               MAX(earliest, state->bus_time + howmany(parameters->l2_line, parameters->bus_bytes) * state->sharers);
}

// Likewise of the misses in flight.
static uint64_t read_line(const Visit *visit, uint64_t time) {
    const Parameters *parameters = visit->hierarchy->parameters;
    HierarchyState *state = visit->hierarchy->state;
    uint64_t end = cross_bus(visit, EVENT_BUS_READS, MAX(time, bus_free_time(visit->hierarchy)) + parameters->l2_miss);
    for (unsigned share = 0; share < state->sharers; share++) {
        state->reads[state->oldest_read] = end;
        if (++state->oldest_read == parameters->misses_in_flight) state->oldest_read = 0;
    }
    return end;
}

void l2_write_back(const Visit *visit, uint64_t time) {
    cross_bus(visit, EVENT_BUS_WRITES, time + visit->hierarchy->parameters->l2_miss);
}

Line *l2_allocate(const Visit *visit, uint32_t address, uint64_t time, bool reads) {
    const Cache *l2 = &visit->hierarchy->l2;
    bool was_dirty;
    Line *line = cache_replace(l2, address, &was_dirty);
    if (reads) line->ready = read_line(visit, time);
    if (was_dirty) l2_write_back(visit, time);
    cache_change(l2, line, LINE_VALID | LINE_USED | LINE_PENDING, 0);
    return line;
}

// Prefetching.

static void drop_oldest_prefetch(HierarchyState *state) {
    memmove(state->prefetches, state->prefetches + 1, --state->prefetch_count * sizeof(Prefetch));
}

void l2_start_prefetch(const Visit *visit, uint32_t address, uint64_t descriptor) {
    HierarchyState *state = visit->hierarchy->state;
    Prefetch prefetch = {visit->site,
                         address,
                         (uint16_t)(descriptor >> 32),
                         (uint16_t)(descriptor >> 16),
                         (uint16_t)descriptor,
                         .goes_down = descriptor >> 48 & 1};
    visit_count(visit, EVENT_L2FETCHES);
    l2_prefetch_until_now(visit);
    if (!prefetch.stride || !prefetch.width || !prefetch.height) {
        state->prefetch_count = 0;
        return;
    }
    if (state->prefetch_count == visit->hierarchy->parameters->l2fetches) drop_oldest_prefetch(state);
    state->prefetch_time = MAX(state->prefetch_time, visit->now);
    state->prefetches[state->prefetch_count++] = prefetch;
}

// A row that does not start with a line may touch one more than its width needs.
static bool next_line(const Cache *l2, const Prefetch *prefetch, uint32_t *address) {
    uint32_t start = prefetch->address + prefetch->row * prefetch->stride, bytes = cache_line_bytes(l2);
    *address = (start & -bytes) + prefetch->column * bytes;
    return prefetch->column * bytes < start % bytes + prefetch->width;
}

// False after its last.
static bool move_on(const Cache *l2, Prefetch *prefetch) {
    uint32_t unused;
    if (prefetch->goes_down) {
        if (++prefetch->row == prefetch->height) prefetch->row = 0, prefetch->column++;
        return prefetch->column <= howmany(prefetch->width, cache_line_bytes(l2));
    }
    prefetch->column++;
    if (!next_line(l2, prefetch, &unused)) prefetch->column = 0, prefetch->row++;
    return prefetch->row < prefetch->height;
}

// It looks at a line in each cycle, and asks for one only when the bus has room, so misses seldom wait behind it.
void l2_prefetch_until_now(const Visit *visit) {
    const Hierarchy *hierarchy = visit->hierarchy;
    HierarchyState *state = hierarchy->state;
    Prefetch *prefetch = state->prefetches;
    for (; state->prefetch_count && state->prefetch_time <= visit->now; state->prefetch_time++) {
        Visit own = {hierarchy, visit->account, prefetch->site, visit->now};
        uint32_t address;
        bool is_wanted = next_line(&hierarchy->l2, prefetch, &address) && is_cached(hierarchy, address);
        if (is_wanted && !cache_find(&hierarchy->l2, address)) {
            state->prefetch_time = MAX(state->prefetch_time, bus_free_time(hierarchy));
            if (state->prefetch_time > visit->now) return;
            l2_allocate(&own, address, state->prefetch_time, true);
            visit_count(&own, EVENT_L2FETCH_MISSES);
        }
        if (is_wanted) visit_count(&own, EVENT_L2FETCH_LINES);
        if (!move_on(&hierarchy->l2, prefetch)) drop_oldest_prefetch(state);
    }
}
