// Puts a machine together: a host, a program, and the operating system that the program expects.
#pragma once

#include "sim/core/stepping.h"

// Loads the program and leaves it before its first packet. NULL on failure.
Machine *machine_create(const MachineOptions *options, Failure *failure);
void machine_destroy(Machine *machine);
