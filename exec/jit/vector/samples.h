// What code of the first level has seen of an op's control operand, so that a region can guess it.
#pragma once

#include "exec/jit/code_memory.h"
#include "exec/translate/op.h"

// An op for threaded code that looks at that operand of `op`, of which `size` bytes matter.
Op sampling_op(CodeMemory *memory, Op *op, unsigned operand, unsigned size);

// The bytes that it has always had, as far as those `bits` of each go; or NULL.
const uint8_t *steady_operand(const CodeMemory *memory, const Op *op, uint8_t bits);
