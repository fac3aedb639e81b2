// The length of a program's vectors. Unless an option gives it, threads start with HVX disabled and the length is
// settled at the first vector packet, so that a scalar program never pays for the search.
#pragma once

#include "sim/core/state.h"

// For a thread whose packet has found HVX disabled. True if the packet can now run; if nothing settles the length, it
// halts the machine as failed.
bool vector_length_settle(Machine *machine, Thread *thread);

// The length that the current thread's next vector packet can be expected to have, without settling it.
unsigned vector_length_expected(Machine *machine);

// What a program is told when it starts. One that shows no length hears of its core's usual one.
unsigned vector_length_announced(Machine *machine);

// Gives a Linux program's registers that length, for a debugger to show.
void vector_length_preview(Machine *machine);

// Halts the machine if a library that has just been loaded was built for another length than the one in use.
void vector_length_check_library(Machine *machine, Image *library);
