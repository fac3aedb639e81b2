// A run of packets with all its checks up front. Nothing can leave it half way, so only its last value of each register
// has to be stored.
#pragma once

#include "exec/jit/llvm/builder.h"
#include "exec/jit/llvm/stretch.h"

// Goes to `failed`, before any effect, if a check fails.
void build_straight_run(const Translator *t, const Stretch *stretch, LLVMBasicBlockRef failed);
