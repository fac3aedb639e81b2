// What an HVX instruction does. The build makes these from the definitions (gen/lower), for each kind of host and each
// vector length. Its scalar steps come first, and no vector decides any of them.
#pragma once

#include "exec/jit/template.h"
#include "exec/jit/vector/instructions.h"

// Steps count from 1. Those below differ from the nodes of the same names; a `table` is the index of a part's bytes.
//   V_CONSTANT  the table a
//   V_SHUFFLE   bytes of b:a, by the indices in the table c; one with ZERO_BYTE gives 0
//   V_SPLAT     the scalar step `aux`, of a bytes
//   V_SELECT    b if the scalar step `aux` is not zero, or else c
//   V_SELDOM    a, which may be guessed to be zero
//   V_GET       part c of the operand `aux`
//   V_SET       makes that a
//   V_LOAD      part c of the instruction's access
//   V_STORE     makes that a
typedef struct VectorStep {
    uint8_t op, aux;
    uint16_t a, b, c;
} VectorStep;

enum { ZERO_BYTE = 0x80, VECTOR_MAX_STEPS = 768, NO_CONTROL = UINT8_MAX, MAX_PIECES = 2 };

typedef struct VectorTemplate {
    Template scalar;
    uint32_t first;
    uint16_t count;
    uint8_t address; // the scalar step that has that of its access, or 0
    bool is_rounded; // that address, down to a whole vector
    // The operand that says where bytes go, or NO_CONTROL. It is worth a guess, since most of the steps then fold away.
    uint8_t control;
    uint8_t control_bits; // those of a scalar that matter
    bool is_lanewise;     // its steps are those of one piece
} VectorTemplate;

enum { VECTOR_VARIANTS = 4 };
static inline unsigned vector_variant(unsigned part_bytes, unsigned vector_bytes) {
    return (part_bytes == MAX_PART_BYTES) * 2U + (vector_bytes == 128);
}
