// A region as LLVM IR: a call to a semantic function for each operation, with the busiest registers as locals.
#pragma once

#include "exec/jit/plugin/region.h"

#include <llvm-c/Core.h>

// Adds a function of type Handler to the module, and declarations of the library functions that it calls.
LLVMValueRef translate_region(LLVMModuleRef module, const Region *region, const char *name);

// After inlining, makes guards test a compare's condition rather than the predicate made from it. LLVM will not, since
// the predicate has other uses.
void expose_conditions(LLVMValueRef function);
