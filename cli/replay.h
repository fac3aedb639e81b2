// --record and --replay, around a run.
#pragma once

#include "debugger/control/front_end.h"
#include "sim/machine.h"

typedef struct ReplayOptions {
    const char *record, *replay; // the files, or NULL
    const char *extract;         // the folder for copies of its programs, or NULL
    unsigned child;              // whose run is replayed, or 0
} ReplayOptions;

// Gives the machine a recorder, or a replayer and its settings. The debugger opens where a replayed run went wrong.
bool replay_prepare(const ReplayOptions *options, MachineOptions *machine, DebugOptions *debug, Urgency *is_urgent,
                    Failure *failure);

// For when the program has been loaded, and nothing has run.
bool replay_begin(const ReplayOptions *options, const MachineOptions *machine, Failure *failure);

void replay_abandon(const MachineOptions *machine); // if it could not be

// Completes a recording, or compares a replay's end with the recorded one. Gives the exit status.
int replay_end(const ReplayOptions *options, Machine *machine, MachineHalt halt, int status);
