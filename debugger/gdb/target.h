// The registers as a remote debugger numbers them: QEMU's names and order, with the compiler's DWARF numbers.
#pragma once

#include "debugger/values/location.h"

#include <stdio.h>

// A debugger reads the description once, so it fixes the length of vectors. While the thread's are shorter, the rest
// reads as zeros.
typedef struct Target {
    unsigned vector_bytes;
    unsigned count;      // of registers
    unsigned view_count; // of those after them, which show a vector's lanes as singles and cannot be written
} Target;

enum { MAX_REGISTER_BYTES = 2 * MAX_VECTOR_BYTES };

Target target_of(const Cpu *cpu);
void target_describe(const Target *target, FILE *out); // target.xml

unsigned target_register_bytes(const Target *target, unsigned number);
void target_read(const Target *target, const Cpu *cpu, unsigned number, uint8_t *bytes);

// Turns the bytes, of which there is room for MAX_VECTOR_BYTES, into what the location is to hold.
Location target_prepare_write(const Cpu *cpu, unsigned number, uint8_t *bytes);
