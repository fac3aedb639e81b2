// The caches, the bus and main memory, as the files that serve requests share them. Addresses are virtual. Times count
// the cycles of all threads one after another, since that is the order in which they run here.
#pragma once

#include "sim/timing/cache.h"
#include "sim/timing/sites.h"

// An l2fetch that has lines left.
typedef struct Prefetch {
    Site *site;
    uint32_t address, stride, width, height;
    uint32_t row, column; // the latter counts lines
    bool goes_down;       // columns first
} Prefetch;

typedef struct VectorStall {
    uint64_t at, cycles; // the former is without the stalls of this kind
} VectorStall;

// Of a vector, until another store takes its place.
typedef struct RecentStore {
    uint32_t address;
    uint64_t ready;
} RecentStore;

enum { RECENT_STALLS = 4 * MAX_VECTOR_QUEUE, RECENT_STORES = 256 };

// With the lines, all that decides how long accesses take.
typedef struct HierarchyState {
    uint64_t bus_time;                    // when the last line that has been asked for or written will have crossed
    uint64_t reads[MAX_MISSES_IN_FLIGHT]; // when each of the latest ends
    uint32_t oldest_read;
    uint32_t sharers; // threads that run side by side, and so share the bus

    uint64_t prefetch_time; // of its next line
    uint32_t prefetch_count;
    Prefetch prefetches[MAX_L2FETCHES];

    uint64_t vector_stalls, recent_vector_stalls; // their cycles
    uint32_t first_stall, end_stall;
    VectorStall stalls[RECENT_STALLS];

    RecentStore stores[RECENT_STORES];
} HierarchyState;

typedef struct Hierarchy {
    HierarchyState *state;
    const Parameters *parameters;
    uint8_t *pass_map;
    Cache instructions, data, l2;
    uint32_t vtcm_base, vtcm_bytes;
} Hierarchy;

// One packet's dealings with it. Stalls move `now` on.
typedef struct Visit {
    const Hierarchy *hierarchy;
    const Account *account;
    Site *site;
    uint64_t now;
} Visit;

static inline void visit_count(const Visit *visit, Cost event) { count_event(visit->account, visit->site, event, 1); }

static inline void visit_wait(Visit *visit, Cost stall, uint64_t until) {
    if (until > visit->now) visit->now += charge_stall(visit->account, visit->site, stall, until - visit->now);
}

static inline uint8_t *pass_byte(const Hierarchy *hierarchy, uint32_t address) {
    return &hierarchy->pass_map[address >> GRANULE_SHIFT];
}

// VTCM, and the last page, where NO_ACCESS is, have no lines.
static inline bool is_in_vtcm(const Hierarchy *hierarchy, uint32_t address) {
    return address - hierarchy->vtcm_base < hierarchy->vtcm_bytes;
}
static inline bool is_cached(const Hierarchy *hierarchy, uint32_t address) {
    return address < NO_ACCESS && !is_in_vtcm(hierarchy, address);
}

// The state is followed by the lines, and all starts as zeros.
size_t hierarchy_state_bytes(const Parameters *parameters);
void hierarchy_open(Hierarchy *hierarchy, const Parameters *parameters, Arch arch, HierarchyState *state,
                    uint8_t *pass_map);

// Makes the map anew from the state.
void hierarchy_publish(const Hierarchy *hierarchy);
