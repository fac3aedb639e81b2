// Turns the IR that clang made of one semantic function into a template.
#pragma once

#include "exec/jit/vector/template.h"

#include <llvm-c/Core.h>

enum { MAX_VALUES = 1024, MAX_CONSTANTS = 4096 };

typedef uint8_t StepNumber;

typedef struct Constants {
    uint64_t values[MAX_CONSTANTS];
    unsigned count;
} Constants;

typedef struct Tables {
    uint8_t bytes[MAX_CONSTANTS][MAX_PART_BYTES];
    unsigned count;
} Tables;

typedef struct Lowering {
    LLVMValueRef function;
    Constants *constants;           // which all templates share
    struct VectorLowering *vectors; // or NULL, unless it is of HVX
    bool failed;
    unsigned count, value_count;
    TemplateStep steps[TEMPLATE_MAX_STEPS];
    struct {
        LLVMValueRef value;
        StepNumber step;
    } values[MAX_VALUES];
} Lowering;

// values.c: instructions that only compute.
StepNumber add_step(Lowering *lowering, TemplateStep step);
StepNumber constant_step(Lowering *lowering, uint64_t value);
StepNumber step_of(Lowering *lowering, LLVMValueRef value);
void remember(Lowering *lowering, LLVMValueRef value, StepNumber step);
bool is_wide(LLVMValueRef value);
const char *callee_name(LLVMValueRef instruction);                    // or ""
StepNumber lower_value(Lowering *lowering, LLVMValueRef instruction); // 0 if it is not one of those

// flow.c: a whole function. False if it has no template.
bool lower_function(Lowering *lowering);
