// Time and randomness as the guest sees them: the host's, or in a deterministic run the simulation's own.
#pragma once

#include "sim/core/state.h"
#include "base/host_clock.h"

typedef enum Clock {
    CLOCK_KIND_CALENDAR, // since 1970
    CLOCK_KIND_STEADY,
    CLOCK_KIND_BUSY, // spent running
} Clock;

// In nanoseconds. A deterministic run starts in the year 2000 and takes one nanosecond for a packet.
int64_t machine_time(Machine *machine, Clock clock);

// Sleeps as HOST_SLEEP does. A deterministic run skips the time instead, unless something `outside` may end the wait.
int64_t machine_sleep(Machine *machine, int64_t nanoseconds, bool outside);

// Gives the count, or -errno.
int64_t machine_random(Machine *machine, void *bytes, size_t count);
