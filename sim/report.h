// Tells a person why a run ended: what happened, where, why, and what to try.
#pragma once

#include "sim/machine.h"

// For any halt but an exit. HALT_NONE counts as reaching a limit on packets.
void report_halt(Machine *machine, Halt halt, FILE *out);

// The same for a fault that `cpu` holds, in the thread and packet with these numbers.
void report_fault(const Machine *machine, const Cpu *cpu, Stop stop, unsigned thread, uint64_t packet, FILE *out);
