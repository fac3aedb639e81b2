// A copy of a loop that has no checks, no exits and all its registers in locals.
//
// A rehearsal of its address arithmetic finds how many iterations are sure to pass their checks and to fit the fuel:
// of just two iterations if the strides are even, or else of each.
#pragma once

#include "exec/jit/llvm/builder.h"
#include "exec/jit/llvm/stretch.h"

// Runs all but the last of those iterations, and returns the block in which a checked copy is to start. That runs the
// last one, which cannot fail and so writes every register that the fast copy did not have to carry.
LLVMBasicBlockRef build_fast_loop(const Translator *t, const Stretch *loop);

// Whether a checked copy would cost more to compile than it could save.
bool loop_stands_alone(const Stretch *loop, const Region *region);

// Runs all those iterations but for the last one's branches and the cost of its last packet, where building goes on.
// Goes to `no_room` if the fuel does not allow even one, and to `unsure` if the rehearsal does not.
void build_lone_loop(const Translator *t, const Stretch *loop, LLVMBasicBlockRef no_room, LLVMBasicBlockRef unsure);

// On the checked copy's way back, goes straight to `checked_head` most times, since a rehearsal that has failed once
// will probably fail again. Building goes on for the other times.
void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head);
