// What hexagon-sim writes about a standalone run, in the forms that scripts read.
#pragma once

#include "sim/core/state.h"

void print_revision(const Machine *machine, FILE *out);

// For a run that halted with HALT_FAULT.
void print_crash(const Machine *machine, MachineHalt halt, FILE *out);

// The counts of each thread and their total, as they stand under "Done!".
void print_counts(const Machine *machine, FILE *out);

void print_pmu_events(const Machine *machine, FILE *out);
