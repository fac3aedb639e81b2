// Acting on signals: running handlers, and stopping or ending the process.
#pragma once

#include "sim/linux/process.h"

// Acts on every pending signal that some thread does not block.
void signals_deliver(Machine *machine);

// Runs the handler for what the thread itself did, or halts the machine.
void signal_for_fault(Machine *machine, Thread *thread, CpuStop stop);
