// Which of the two processes the debugger stays with when the program forks. A guest's child is a fork of this process,
// so both have a copy of the debugger, and one of them leaves it.
#pragma once

#include "sim/core/state.h"
#include "sim/host/output.h"

typedef struct Forks {
    Machine *machine;
    bool follows_child;
    bool has_left; // this process is to run on by itself

    // The first process waits for the session to end, since its caller would otherwise take the terminal back. The one
    // that has the debugger holds the other end of a pipe, and writes to it if a command has failed.
    int session_ends[2];

    bool (*on_event)(void *context, ProcessEvent event); // what the machine had before
    void *event_context;
} Forks;

void forks_open(Forks *forks, Machine *machine);
void forks_close(Forks *forks);

// For a process that is done with the debugger, after forks_close. If it is the first and a child has the debugger, it
// runs its program to a halt, and then waits for the session. Gives true if a command has failed there.
bool forks_finish(Forks *forks, bool has_failed, Urgency *must_end);

static inline bool forks_wait_for_child(const Forks *forks) { return forks->has_left && !forks->machine->forked; }
