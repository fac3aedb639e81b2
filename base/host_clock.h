// The host's own time, which no guest sees but through sim/core/clock.h.
#pragma once

#include <stdint.h>
#include <time.h>

enum { NANOSECONDS = 1000000000 }; // in a second

static inline int64_t host_nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static inline double host_seconds(void) { return (double)host_nanoseconds(CLOCK_MONOTONIC) / NANOSECONDS; }
