// The two ways into the debugger. Each takes over a machine that has not run yet.
#pragma once

#include "sim/core/state.h"
#include "sim/host/output.h"

typedef enum DebugMode { DEBUG_NONE, DEBUG_AT_PROMPT, DEBUG_REMOTELY } DebugMode;

typedef struct DebugOptions {
    DebugMode mode;
    const char *script; // or NULL
    bool stops_at;
    uint64_t packet;   // at which to open
    uint16_t port;     // or 0 for any that is free
    Urgency *must_end; // a signal has asked for that, and has interrupted the machine
} DebugOptions;

// A debugger gives the process's exit status, or this when the machine is to end, or to run on, as if it had had none.
enum { DEBUGGER_LEFT = -1 };
typedef int Debugger(Machine *machine, const DebugOptions *options);

Debugger debug_at_prompt; // the only part that needs readline
Debugger debug_remotely;
