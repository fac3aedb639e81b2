// A second copy of a loop that has no checks, no exits and all its registers in locals.
//
// A rehearsal of its address arithmetic finds how many iterations are sure to pass their checks and to fit the meter:
// of just two iterations if the strides are even, or else of each. The fast copy runs all but the last of them. The
// checked copy then runs that one, which cannot fail and so writes every register that the fast copy did not have to
// carry.
#pragma once

#include "exec/jit/llvm/builder.h"

// Builds one if a suitable loop starts at this packet, and returns the block in which the checked copy is to start.
LLVMBasicBlockRef build_fast_loop(Translator *t, const RegionPacket *first);

// On the checked copy's way back, goes straight to `checked_head` most times, since a rehearsal that has failed once
// will probably fail again. Building goes on for the other times.
void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head);
