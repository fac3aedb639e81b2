// Running one program as this process's whole job, for the front ends.
#pragma once

#include "cli/environment.h"
#include "cli/packet_gate.h"
#include "cli/replay.h"
#include "debugger/debugger.h"
#include "sim/hexsim.h"
#include "sim/machine.h"
#include "sim/observers/observers.h"

enum { EXIT_LIMIT = 124, EXIT_SIGNAL = 128 };
enum { SUMMARY_COUNT = 2 };

// For the process that forked this one.
typedef struct RunResult {
    uint64_t packets;
    bool reports_lost;
    MachineHalt halt;
} RunResult;

typedef struct RunOptions {
    MachineOptions machine;
    ObserverOptions observers;
    uint64_t max_packets;
    uint64_t max_cycles; // of a timed run, or 0
    GateOptions gate;
    Environment
        variables; // added to the machine's environment, which starts empty for a sandbox, a recording or a core
    ReplayOptions replay;
    const char *core_path, *cosim_path; // or NULL
    DebugOptions debug;
    Debugger *debugger;                       // or NULL
    const char *strace_path;                  // in place of standard error, or NULL
    const char *summary_paths[SUMMARY_COUNT]; // that the hooks below write, or NULL
    bool disassemble, shows_engine;
    bool die_of_signal;      // instead of exiting with 128 + signal
    int load_failure_status; // or 0 for the FailureKind
    RunResult *result;       // or NULL
    Findings *findings;      // likewise; any of the guest's processes may fill them in

    // For a front end that has words of its own, or NULL. The second may change the exit status.
    bool (*before)(const Machine *machine, Failure *failure);
    int (*after)(const Machine *machine, MachineHalt halt, int status);
} RunOptions;

// With the process's environment, descriptors and standard error, the best host level and no limits.
RunOptions run_defaults(void);

// Passes the process's signals on to the guest, runs it, reports how it ended, and gives the exit status.
int run_program(RunOptions *options);

Urgency run_is_urgent; // for the files that those hooks open
