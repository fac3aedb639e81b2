// The names of registers, as LLVM spells them.
#pragma once

#include "decode/isa.h"

typedef struct RegisterName {
    char text[16];
} RegisterName;

// "r29", "usr", "p0", "v3", "q1", for any REG_ number.
RegisterName register_name(unsigned reg);

// The REG_ number for such a name, for "c8", or for "sp", "fp" or "lr"; -1 if there is none.
int register_by_name(const char *name);

// The files that have no REG_ numbers.
RegisterName guest_register_name(unsigned number);
RegisterName system_register_name(unsigned number);
