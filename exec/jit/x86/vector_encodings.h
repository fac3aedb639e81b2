// Encodes vector operations, with VEX for parts of 32 bytes and EVEX for those of 64.
#pragma once

#include "exec/jit/vector/code.h"
#include "exec/jit/x86/assembler.h"

// Which operands go where. Each is an index, or -1.
typedef struct OperandForm {
    int8_t first, second; // in registers
    int8_t last;          // may be in memory
    bool overwrites;      // the result takes the register of `first`
} OperandForm;

OperandForm operand_form(VectorOp op);

typedef struct VectorOperands {
    int result, first, second;
    Rm last;
} VectorOperands;

// For a guard, the flags then say CC_EQUAL if it holds. With EVEX, a blend must have become V_LOGIC.
void asm_vector_op(Assembler *as, unsigned width, const PartNode *node, VectorOperands operands);

// `size` bytes, repeated.
void asm_vector_load(Assembler *as, unsigned width, int to, Rm from, unsigned size);
void asm_vector_store(Assembler *as, unsigned width, Rm to, int from);

// MXCSR, with its flags.
void asm_load_float_mode(Assembler *as, Rm from);
void asm_store_float_mode(Assembler *as, Rm to);
