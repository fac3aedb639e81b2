// LLVM's vectors as the steps of exec/jit/vector/template.h. A vector is kept as where each of its bytes comes from, so
// casts and shuffles cost nothing until some arithmetic needs a part whole.
#pragma once

#include "gen/lower/lower.h"

typedef uint16_t PartStep; // 0 stands for zeros

enum { MAX_VECTOR_VALUE_BYTES = 256, MAX_RAW_STEPS = 4096 };

typedef struct Lanes {
    unsigned count, size; // a truth fills a lane as wide as those that were compared
    StepNumber scalar;    // that every lane equals, or 0
    struct {
        PartStep step;
        uint8_t byte;
    } bytes[MAX_VECTOR_VALUE_BYTES];
} Lanes;

typedef struct VectorLowering {
    unsigned width, count, value_count;
    Tables *tables;
    VectorTemplate template;
    VectorStep steps[MAX_RAW_STEPS];
    uint8_t periods[MAX_RAW_STEPS]; // after how many bytes each repeats
    struct {
        LLVMValueRef value;
        Lanes lanes;
    } values[MAX_VALUES];
} VectorLowering;

static inline bool is_vector(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind; }

// lanes.c: moving bytes.
PartStep add_part(Lowering *lowering, VectorStep step);
PartStep filled_part(Lowering *lowering, unsigned size, uint64_t value);
PartStep splat_part(Lowering *lowering, unsigned size, StepNumber scalar);
PartStep part_of(Lowering *lowering, const Lanes *lanes, unsigned part);
void set_part(const Lowering *lowering, Lanes *lanes, unsigned part, PartStep step);
unsigned parts_in(const Lowering *lowering, const Lanes *lanes);
Lanes shaped_like(Lowering *lowering, LLVMValueRef value); // zeros
Lanes lanes_of(Lowering *lowering, LLVMValueRef value);
Lanes resized_truths(Lanes truths, unsigned size);
Lanes select_lanes(Lowering *lowering, StepNumber condition, Lanes a, Lanes b);
void remember_lanes(Lowering *lowering, LLVMValueRef value, Lanes lanes);
bool lower_move(Lowering *lowering, LLVMValueRef instruction, Lanes *result); // false if it is not one of those

// vector_arithmetic.c. Likewise.
bool lower_vector_arithmetic(Lowering *lowering, LLVMValueRef instruction, Lanes *result);

// vector_body.c: any instruction that makes or stores a vector, or points to one.
bool concerns_vectors(LLVMValueRef instruction);
void lower_vector_instruction(Lowering *lowering, LLVMValueRef instruction);

// Leaves only the steps that are needed, with those that have effects last, and completes the template.
void finish_vectors(Lowering *lowering);
