// The names of the flags and operations that system calls take.
#pragma once

#include "sim/linux/call.h"

// Such as "O_WRONLY|O_CREAT", for the kinds from ARG_OPEN_FLAGS on. Bits that have no name are shown in hexadecimal.
void print_constant_names(ArgKind kind, uint32_t value, FILE *out);
