// Finds stretches of packets, loops or straight runs, whose every address can be foreseen before they start.
#pragma once

#include "exec/jit/plugin/region.h"

typedef unsigned __int128 ScalarSet; // by slot

typedef enum Foresight {
    FORESIGHT_NONE,      // the operation plays no part in addresses, or is an access that others vouch for
    FORESIGHT_REHEARSE,  // it is an access, or may help to make an address
    FORESIGHT_UNGUARDED, // it is an access whose guard cannot be foreseen, so it is taken to be made
} Foresight;

typedef struct Stretch {
    const RegionPacket *first, *last;
    const Operation *end; // of a loop: the branch back
    unsigned counter;     // LC0 or LC1, or 0 unless it is a hardware loop
    bool linear;          // it is one, and its addresses advance in even strides
    Fuel cost;            // of one iteration
    // In a linear loop, the registers that carry addresses from one iteration to the next. An iteration maps them
    // linearly, so if the first two change them by the same amounts, all do.
    ScalarSet inductions;
    bool read_first[REG_V0 + VECTOR_SLOTS], written[REG_V0 + VECTOR_SLOTS];
    uint16_t last_write[REG_V0 + VECTOR_SLOTS]; // the index of an operation
    unsigned accesses;                          // of a loop
    unsigned count;
    const Operation *operations[REGION_MAX_OPERATIONS]; // the body, without `end`
    uint8_t foresight[REGION_MAX_OPERATIONS];
} Stretch;

// False unless a loop starts here that has no branch but its end, usually repeats, and has only foreseeable addresses.
bool find_loop(Stretch *stretch, const Region *region, const RegionPacket *first);

// False unless enough packets start here that have no branch, no way in, and only foreseeable addresses.
bool find_straight_run(Stretch *stretch, const Region *region, const RegionPacket *first);

// Whether operation `n` makes the stretch's last change to its register operand `i`.
static inline bool is_last_write(const Stretch *stretch, unsigned n, unsigned i) {
    const Operation *operation = stretch->operations[n];
    return operation->row->writes >> i & 1 && stretch->last_write[operation->slot[i]] == n;
}

static inline unsigned loop_counter(const Operation *end) {
    if (!(end->row->flags & ROW_HIDDEN)) return 0;
    return memchr(end->slot, REG_LC0, end->row->reg_count) ? REG_LC0 : REG_LC1;
}
