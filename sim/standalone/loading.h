// Puts the program and the other files into physical memory.
#pragma once

#include "sim/os.h"

// What a file does not hold is for start-up code to clear.
bool load_files(Machine *machine, Failure *failure);

// The entry point is a virtual address, and the MMU starts off.
uint32_t physical_entry(const Image *program);
