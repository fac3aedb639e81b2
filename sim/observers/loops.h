// The hottest loops of a timed run.
#pragma once

#include "sim/observers/counts.h"

enum { MAX_HOT_LOOPS = 8 };

// Its packets and costs leave out its inner loops and what it calls.
typedef struct Loop {
    uint32_t address;
    uint64_t passes, entries;
    const PacketProfile **packets; // in order of address
    size_t packet_count;
    Costs costs;
} Loop;

typedef struct HotLoops {
    uint64_t cycles; // of all the program's packets
    unsigned count;
    Loop loops[MAX_HOT_LOOPS]; // hottest first
    const PacketProfile **packets;
} HotLoops;

bool hot_loops_find(HotLoops *hot, const Counts *counts); // false for lack of memory
void hot_loops_release(HotLoops *hot);

static inline double per_pass(const Loop *loop, uint64_t count) { return (double)count / (double)loop->passes; }
