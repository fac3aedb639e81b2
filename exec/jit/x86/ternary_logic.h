// AVX-512 has one instruction for any bitwise function of three operands.
#pragma once

#include "exec/jit/vector/code.h"

// Turns each blend of a stretch into V_LOGIC, and so each tree of bitwise nodes that has three leaves at most.
void fuse_logic(PartNode *nodes, unsigned count, const uint8_t *constants);
