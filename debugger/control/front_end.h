// What both front ends are given, and what they give back.
#pragma once

#include "sim/host/output.h"

#include <poll.h>

typedef enum DebugMode { DEBUG_NONE, DEBUG_AT_PROMPT, DEBUG_REMOTELY } DebugMode;

typedef struct DebugOptions {
    DebugMode mode;
    const char *script; // or NULL
    bool stops_at;
    uint64_t packet;   // at which to open
    uint16_t port;     // or 0 for any that is free
    Urgency *must_end; // a signal has asked for that, and has interrupted the machine
    Inputs inputs;     // which no command may overwrite
} DebugOptions;

// A debugger gives the process's exit status, or this when the machine is to end, or to run on, as if it had had none.
enum { DEBUGGER_LEFT = -1 };

// False if the process must end first. A signal that comes just before the poll does not end it, hence the ticks.
static inline bool await_input(int descriptor, Urgency *must_end) {
    enum { TICK_MILLISECONDS = 200 };
    while (!must_end())
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, TICK_MILLISECONDS) > 0) return true;
    return false;
}
