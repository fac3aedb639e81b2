// The finished profile of one program in one process, from which the reports are made.
#pragma once

#include "sim/timing/sites.h"
#include "sim/core/state.h"
#include "exec/profile/profile.h"

typedef struct Counts {
    const Machine *machine;
    const PacketProfile **packets; // as from profile_finish
    size_t packet_count;
    Counters total;
    const Sites *sites; // of the timing model, or NULL
    uint64_t cycles;    // with that, of the whole core
    // Only in a forked child that still runs its parent's program.
    unsigned inherited_images; // the first so many, whose unexecuted code the parent lists
    uint32_t first_packet;     // where it went on from the fork
} Counts;

// Of a timed run.
static inline const Site *site_of(const Counts *counts, const PacketProfile *packet) {
    return sites_find(counts->sites, packet->address, packet->words);
}

// The index of the first packet that has run at or above the address.
static inline size_t first_packet_from(const Counts *counts, uint32_t address) {
    size_t low = 0;
    for (size_t high = counts->packet_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (counts->packets[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
