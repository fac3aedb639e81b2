// Code that runs a stretch's address arithmetic on copies of the registers, to check its accesses before any is made.
#pragma once

#include "exec/jit/llvm/builder.h"
#include "exec/jit/llvm/stretch.h"

// Fills `slots` with new locals for the stretch's registers, and copies in those below `end` that it reads.
void copy_registers(const Translator *t, const Stretch *stretch, LLVMValueRef *slots, unsigned end);

// Goes to `failed` unless every access of a straight run will pass.
void rehearse_once(const Translator *t, const Stretch *stretch, LLVMBasicBlockRef failed);

// How many of a loop's next `count` iterations are sure to start and not to fail, found by going through them.
LLVMValueRef rehearse_each(const Translator *t, const Stretch *stretch, LLVMValueRef count);

// The same for a linear loop, from its first two. Goes to `uneven` if they differ in their strides.
LLVMValueRef rehearse_two(const Translator *t, const Stretch *stretch, LLVMValueRef count, LLVMBasicBlockRef uneven);
