// HVX's loads and stores, which go round L1 to L2 or VTCM. Each takes one aligned vector, in two steps: it reaches its
// lines, and it sees to the stores that are still on their way there. The second is in line, since spills make it
// common.
#pragma once

#include "sim/timing/hierarchy.h"

#include <string.h>

// These two do nothing if the next two say that the vector hits.
void vector_reach_for_load(Visit *visit, uint32_t address, unsigned bytes);
void vector_reach_for_store(Visit *visit, uint32_t address, unsigned bytes);

// So many bits for each of a vector's bytes in the pass map.
static inline uint32_t for_each_granule(unsigned bits, unsigned bytes) {
    return bits * (bytes == MAX_VECTOR_BYTES ? 0x01010101U : 0x0101U);
}

static inline uint32_t vector_passes(const Hierarchy *hierarchy, uint32_t address, unsigned bytes) {
    uint32_t wide;
    uint16_t narrow;
    if (bytes == MAX_VECTOR_BYTES) return memcpy(&wide, pass_byte(hierarchy, address), sizeof wide), wide;
    return memcpy(&narrow, pass_byte(hierarchy, address), sizeof narrow), narrow;
}

static inline void set_vector_passes(const Hierarchy *hierarchy, uint32_t address, unsigned bytes, uint32_t passes) {
    if (bytes == MAX_VECTOR_BYTES)
        memcpy(pass_byte(hierarchy, address), &passes, sizeof(uint32_t));
    else
        memcpy(pass_byte(hierarchy, address), &passes, sizeof(uint16_t));
}

static inline bool vector_load_hits(uint32_t passes, unsigned bytes) {
    return !(~passes & for_each_granule(PASS_VECTOR_LOAD, bytes));
}

static inline bool vector_store_hits(uint32_t passes, unsigned bytes) {
    return (passes & for_each_granule(PASS_VECTOR_STORE | IN_DATA_CACHE, bytes)) ==
           for_each_granule(PASS_VECTOR_STORE, bytes);
}

static inline RecentStore *recent_store(const Hierarchy *hierarchy, uint32_t address, unsigned bytes) {
    return &hierarchy->state->stores[address / bytes % RECENT_STORES];
}

// Gives the time from which the vector can be loaded.
static inline uint64_t vector_settle(const Hierarchy *hierarchy, uint32_t address, unsigned bytes, uint32_t passes) {
    const RecentStore *store = recent_store(hierarchy, address, bytes);
    if (passes & PASS_SETTLED) return 0;
    set_vector_passes(hierarchy, address, bytes, passes | for_each_granule(PASS_SETTLED, bytes));
    return store->address == address ? store->ready : 0;
}

static inline void vector_unsettle(const Hierarchy *hierarchy, uint32_t address, unsigned bytes, uint32_t passes,
                                   uint64_t ready) {
    if (address >= NO_ACCESS) return;
    *recent_store(hierarchy, address, bytes) = (RecentStore){address, ready};
    set_vector_passes(hierarchy, address, bytes, passes & ~for_each_granule(PASS_SETTLED, bytes));
}
