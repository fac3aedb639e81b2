#pragma once

#include "sim/host/output.h"

#include <poll.h>

// False if the process must end first. A signal that comes just before the poll does not end it, hence the ticks.
static inline bool await_input(int descriptor, Urgency *must_end) {
    enum { TICK_MILLISECONDS = 200 };
    while (!must_end())
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, TICK_MILLISECONDS) > 0) return true;
    return false;
}
