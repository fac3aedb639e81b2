// The finished profile of one program in one process, from which the reports are made.
#pragma once

#include "sim/core/state.h"
#include "exec/profile/profile.h"

typedef struct Counts {
    const Machine *machine;
    const PacketProfile **packets; // as from profile_finish
    size_t packet_count;
    Counters total;
    // Only in a forked child that still runs its parent's program.
    unsigned inherited_images; // the first so many, whose unexecuted code the parent lists
    uint32_t first_packet;     // where it went on from the fork
} Counts;
