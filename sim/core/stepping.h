// Running a machine.
#pragma once

#include "sim/core/state.h"

// Runs that many more packets unless something halts it. How a run is divided into calls makes no difference to it.
MachineHalt machine_run(Machine *machine, uint64_t packets);

// The rest is machine_run in its parts, for a caller that looks at every packet that takes the slow path. Repeating the
// three in this order gives the same run.

// Takes turns and waits until the current thread is about to run a packet, or something halts the machine.
MachineHalt machine_settle(Machine *machine);

// Tries that packet, and serves its trap or fault.
void machine_attempt(Machine *machine);

// Goes on for at most that many packets, as long as the turn lasts and they are fast ones.
void machine_run_fast(Machine *machine, uint64_t packets);
