// The part of a region in exec/profile/edge_counters.h's counting. Without a profile, these build nothing.
#pragma once

#include "exec/jit/llvm/builder.h"

// Where a branch has been taken and its packet is still unpaid. `target` is NULL if it is the expected one.
void count_branch(const Translator *t, const RegionPacket *packet, const RegionBranch *branch, LLVMValueRef target);

// For a branch that is not timed, and goes that many times to its expected target.
void count_repeats(const Translator *t, const RegionBranch *branch, LLVMValueRef times);
