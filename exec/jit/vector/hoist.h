// Moves vector work that is the same in each iteration out of a loop.
#pragma once

#include "exec/jit/vector/code.h"

typedef struct Invariants {
    VectorSlots registers;  // those that the loop leaves alone
    int32_t first_argument; // the offset of the first of the stretch's arguments
    uint64_t arguments[4];  // a bit for each that is set before the loop
} Invariants;

// The vector slots that a stretch changes.
VectorSlots written_registers(const VectorCode *code, const Stretch *stretch);

// Adds a stretch that must run before the loop, and gives true; or finds nothing to move.
bool hoist_vectors(VectorCode *code, Stretch *stretch, unsigned width, const Invariants *invariants);
