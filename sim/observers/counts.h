// The reports that are made from a finished profile.
#pragma once

#include "sim/core/state.h"
#include "sim/observers/coverage.h"
#include "exec/profile/profile.h"

typedef struct Counts {
    const Machine *machine;
    const PacketProfile **packets; // as from profile_finish
    size_t packet_count;
    const char *cut_short; // by what, or NULL
} Counts;

// Those that return false do so if the host is out of memory.

// Adds all the code that has source lines, whether it ran or not.
bool counts_add_to_coverage(const Counts *counts, Coverage *coverage);

// In callgrind's format. Calls must have been timed.
void counts_write_profile(const Counts *counts, FILE *out);

bool counts_write_summary(const Counts *counts, double seconds, FILE *out);
bool counts_write_json(const Counts *counts, FILE *out);
void counts_write_histogram(const Counts *counts, FILE *out);
