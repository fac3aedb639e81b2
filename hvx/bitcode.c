// The HVX semantic functions as bitcode for LLVM, compiled once for each host level and VLEN.
#ifndef VLEN // so that tools can read this file by itself
#define VLEN 128
#endif

#include "exec/jit/llvm/bitcode.h"
#include "gen/hvx_semantics.h"

#define NAME(index) jit_hvx_##index
FAST_ACTIONS(DEFINE_FUNCTION) // NOLINT(readability-non-const-parameter)
