// Tells a person why a run ended: what happened, where, why, and what to try.
#pragma once

#include "sim/core/state.h"

// For any halt but an exit. HALT_NONE counts as reaching a limit on packets.
void report_halt(Machine *machine, MachineHalt halt, FILE *out);

// What has kept the program from reaching its own end, such as "SIGTERM" or "the time limit"; or nothing.
// Nothing is said of a simulator that has failed, since it writes no reports.
typedef struct CutShort {
    char text[24];
} CutShort;
CutShort halt_cut_short(MachineHalt halt);

// The same as report_halt, for a fault that `cpu` holds, in the thread and packet with these numbers.
void report_fault(const Machine *machine, const Cpu *cpu, CpuStop stop, unsigned thread, uint64_t packet, FILE *out);

// Gives a notice of any symbols or debug information that were wanted but could not be read. False if the host lacked
// the memory for them.
bool report_omissions(Machine *machine);
