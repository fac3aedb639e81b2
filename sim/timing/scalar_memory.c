#include "sim/timing/scalar_memory.h"

#include "sim/timing/l2.h"

#include <sys/param.h>

static bool passes(const Visit *visit, uint32_t address, unsigned bit) {
    return *pass_byte(visit->hierarchy, address) & bit;
}

// What goes on in the background holds the thread up only while the bus has no room for it.
static Line *get_from_l2(Visit *visit, uint32_t address, Cost miss, Cost stall, bool reads) {
    Line *line = l2_find(visit, address);
    if (line) return line;
    visit_count(visit, miss);
    visit_wait(visit, stall, bus_free_time(visit->hierarchy));
    return l2_allocate(visit, address, visit->now, reads);
}

// Gives the time at which L1 has the line. A miss in L2 includes the way there.
static uint64_t read_l2(Visit *visit, uint32_t address, Cost miss, Cost stall, unsigned also_set) {
    const Hierarchy *hierarchy = visit->hierarchy;
    uint64_t from_l2 = visit->now + hierarchy->parameters->l1_miss;
    if (!also_set && passes(visit, address, PASS_VECTOR_LOAD)) return from_l2; // it is there, and marked as used
    Line *line = get_from_l2(visit, address, miss, stall, true);
    cache_change(&hierarchy->l2, line, LINE_USED | also_set, line->ready <= from_l2 ? LINE_PENDING : 0);
    return MAX(line->ready, from_l2);
}

// L2 has been told of a line when it became dirty here, so nothing is left to do when it goes.
static Line *fill_l1(const Cache *cache, uint32_t address, uint64_t ready) {
    Line *line = cache_replace(cache, address, &(bool){false});
    line->ready = ready;
    return line;
}

static Line *find_data(const Visit *visit, uint32_t address) {
    return passes(visit, address, IN_DATA_CACHE) ? cache_find(&visit->hierarchy->data, address) : NULL;
}

static bool waits_for_vtcm(Visit *visit, uint32_t address) {
    if (!is_in_vtcm(visit->hierarchy, address)) return false;
    visit_wait(visit, STALL_DATA, visit->now + visit->hierarchy->parameters->vtcm_scalar);
    return true;
}

void scalar_fetch(Visit *visit, uint32_t address) {
    const Cache *cache = &visit->hierarchy->instructions;
    if (passes(visit, address, PASS_FETCH)) return;
    Line *line = cache_find(cache, address);
    if (!line) {
        visit_count(visit, EVENT_FETCH_MISSES);
        uint64_t ready = is_cached(visit->hierarchy, address)
                             ? read_l2(visit, address, EVENT_L2_FETCH_MISSES, STALL_FETCH, 0)
                             : visit->now + visit->hierarchy->parameters->vtcm_scalar;
        visit_wait(visit, STALL_FETCH, ready);
        line = fill_l1(cache, address, 0);
    }
    cache_change(cache, line, LINE_VALID | LINE_USED, 0);
}

void scalar_load(Visit *visit, uint32_t address) {
    const Cache *cache = &visit->hierarchy->data;
    if (passes(visit, address, PASS_LOAD) || waits_for_vtcm(visit, address)) return;
    Line *line = find_data(visit, address);
    if (!line) {
        visit_count(visit, EVENT_LOAD_MISSES);
        line = fill_l1(cache, address, read_l2(visit, address, EVENT_L2_LOAD_MISSES, STALL_DATA, 0));
    }
    visit_wait(visit, STALL_DATA, line->ready);
    cache_change(cache, line, LINE_VALID | LINE_USED, LINE_PENDING);
}

static void store_in_l2(Visit *visit, uint32_t address, bool reads) {
    cache_change(&visit->hierarchy->l2, get_from_l2(visit, address, EVENT_L2_STORE_MISSES, STALL_DATA, reads),
                 LINE_USED | LINE_DIRTY, 0);
}

void scalar_store(Visit *visit, uint32_t address) {
    const Cache *cache = &visit->hierarchy->data;
    if (passes(visit, address, PASS_STORE) || waits_for_vtcm(visit, address)) return;
    bool allocates = visit->hierarchy->parameters->l1_store_allocate;
    Line *line = allocates ? find_data(visit, address) : NULL;
    if (line) {
        if (!(line->state & LINE_DIRTY)) store_in_l2(visit, address, true);
        cache_change(cache, line, LINE_USED | LINE_DIRTY, 0);
    } else if (allocates) {
        visit_count(visit, EVENT_STORE_MISSES);
        line = fill_l1(cache, address, read_l2(visit, address, EVENT_L2_STORE_MISSES, STALL_DATA, LINE_DIRTY));
        cache_change(cache, line, LINE_VALID | LINE_USED | LINE_DIRTY | LINE_PENDING, 0);
    } else {
        store_in_l2(visit, address, true);
    }
}

void scalar_prefetch(Visit *visit, uint32_t address) {
    const Cache *cache = &visit->hierarchy->data;
    bool is_there = passes(visit, address, IN_DATA_CACHE) || !is_cached(visit->hierarchy, address);
    visit_count(visit, is_there ? EVENT_DCFETCH_HITS : EVENT_DCFETCH_MISSES);
    if (is_there) return;
    Line *line = fill_l1(cache, address, read_l2(visit, address, EVENT_L2_LOAD_MISSES, STALL_DATA, 0));
    cache_change(cache, line, LINE_VALID | LINE_USED | LINE_PENDING, 0);
}

void scalar_zero(Visit *visit, uint32_t address) {
    const Cache *cache = &visit->hierarchy->data;
    if (!is_cached(visit->hierarchy, address)) return;
    store_in_l2(visit, address, false);
    cache_change(cache, find_data(visit, address) ?: fill_l1(cache, address, 0), LINE_VALID | LINE_USED | LINE_DIRTY,
                 LINE_PENDING);
}
