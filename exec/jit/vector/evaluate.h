// Runs a vector operation on constants.
#pragma once

#include "exec/jit/vector/instructions.h"

// For those that templates have and that do more than move bytes. The host must have AVX2.
void evaluate_part(VectorOp op, unsigned width, uint8_t *result, const uint8_t *const operands[3]);
