// Running one program as this process's whole job, for the front ends.
#pragma once

#include "debugger/debugger.h"
#include "sim/hexsim.h"
#include "sim/observers/observers.h"

enum { EXIT_LIMIT = 124, EXIT_SIGNAL = 128 };

typedef struct RunOptions {
    MachineOptions machine;
    ObserverOptions observers;
    uint64_t max_packets;
    DebugOptions debug;
    Debugger *debugger; // or NULL
    bool disassemble;
    bool die_of_signal;      // instead of exiting with 128 + signal
    int load_failure_status; // or 0 for the FailureKind
    uint64_t *packets_run;   // where to leave the count at the end, or NULL

    // For a front end that has words of its own, or NULL. The second may change the exit status.
    void (*before)(const struct RunOptions *options, const Machine *machine);
    int (*after)(const struct RunOptions *options, const Machine *machine, Halt halt, int status);
} RunOptions;

// On the host's steady clock.
double seconds_now(void);

// With the process's environment, descriptors and standard error, the best host level and no limits.
RunOptions run_defaults(void);

// Passes the process's signals on to the guest, runs it, reports how it ended, and gives the exit status.
int run_program(RunOptions *options);
