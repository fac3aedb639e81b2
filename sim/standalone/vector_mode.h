// On bare metal the vector length is SYSCFG.V2X, which belongs to the program. The file's evidence stands in for the
// boot loader of a program that leaves the bit alone, and catches one whose bit contradicts its code.
#pragma once

#include "sim/os.h"

void vector_mode_reset(Machine *machine);

// Gives the threads the length that SYSCFG now asks for.
void vector_mode_follow(Machine *machine);

// For Os.
unsigned vector_mode_choose(Machine *machine, VectorEvidence evidence, const char **why);
void vector_mode_adopt(Machine *machine);
