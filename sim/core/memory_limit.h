// What happens when the guest reaches its limit of memory, or the host has no more.
#pragma once

#include "sim/core/state.h"

// Halts the machine because the host has no memory for it.
void machine_lack_memory(Machine *machine);

// Whether the guest may ask for that much more memory. If not, it tells the user.
bool machine_allows_memory(Machine *machine, uint64_t bytes);

// Halts the machine if an access has failed for want of memory, since the guest is not to blame for that.
bool machine_check_memory(Machine *machine);

// Says why there is no memory for a file's segments, and gives false.
bool machine_refuse_segments(Machine *machine, const Image *image, Failure *failure);

bool machine_allows_image(const Machine *machine, const Image *image, Failure *failure);
