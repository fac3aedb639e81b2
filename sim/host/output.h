// A stream to one of the simulator's own files, which remembers why it failed. An ordinary file is written as a draft
// beside its place, so it appears whole or not at all, and an earlier one stays until then.
#pragma once

#include "sim/host/interrupts.h"
#include "sim/host/output_guard.h"

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

// Whether the run has to end, so that a reader who takes nothing is no longer waited for.
typedef bool Urgency(void);

// It must not move while it is open.
typedef struct Output {
    FILE *stream; // NULL unless it is open
    const char *path;
    int error;        // of the first write that failed, or 0
    bool abandoned;   // that write waited in vain for a reader
    Host *interrupts; // on any other error, or NULL

    // Private.
    Urgency *is_urgent;
    int descriptor, folder; // the latter is -1 if the file is written in place
    char name[NAME_MAX + 1], draft[NAME_MAX + 1];
    mode_t mode; // of the file that is there, or 0
    pid_t owner; // a forked child neither writes nor removes anything; 0 if it is shared with children
    bool begun, borrowed;
} Output;

// The path is resolved now, so nothing that a guest does to it later can redirect the output. It refuses what
// outputs_are_safe does without a list of inputs; a caller that has one asks that first.
bool output_open(Output *output, const char *path, Urgency *is_urgent, Failure *failure);

// For a descriptor that stays the caller's, such as a standard stream. Messages call it `name`.
bool output_adopt(Output *output, int descriptor, const char *name, Urgency *is_urgent, Failure *failure);

// Unless there is an earlier file to keep, lets this one grow under its own name. Its last line must show it complete.
void output_skip_draft(Output *output);

// Puts what has been written in the file's place. From now on it grows there, and forked children may add to it.
bool output_share(Output *output, Failure *failure);

// Flushes it. False if anything so far has not been written.
bool output_flush(Output *output, Failure *failure);

// Does nothing if it is not open. Unless the caller says that it is `whole`, what was written is removed.
bool output_close(Output *output, bool whole, Failure *failure);
