// The state of a translation, and the small pieces of IR that its parts share.
#pragma once

#include "exec/jit/plugin/region.h"

#include <llvm-c/Core.h>

enum { SLOT_COUNT = REG_V0 + VECTOR_SLOTS, USUALLY = 16, NEARLY_ALWAYS = 1 << 20 };

typedef struct Translator {
    const Region *region;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i8, i32, i64, pointer, handler_type;
    LLVMValueRef function, cpu, map;
    LLVMValueRef slots[SLOT_COUNT]; // where each lives while the region runs
    bool local[SLOT_COUNT], written[SLOT_COUNT];
    LLVMValueRef fuel, target; // locals; a branch reports in `target`
    LLVMBasicBlockRef to_jump_cache, to_slow_path;
    Fuel unpaid;        // for the packets since the last leader
    unsigned unchecked; // the most packets that can have run since the fuel was last checked
    LLVMBasicBlockRef leaders[REGION_MAX_PACKETS];
    LLVMBasicBlockRef checked_heads[REGION_MAX_PACKETS]; // of a loop that has a fast copy: where the other one starts
    uint8_t unchecked_at[REGION_MAX_PACKETS];
} Translator;

static inline LLVMValueRef int32(const Translator *t, uint32_t value) { return LLVMConstInt(t->i32, value, false); }
static inline LLVMValueRef int64(const Translator *t, uint64_t value) { return LLVMConstInt(t->i64, value, false); }
static inline LLVMBasicBlockRef new_block(const Translator *t) {
    return LLVMAppendBasicBlockInContext(t->context, t->function, "");
}

static inline LLVMValueRef read(const Translator *t, LLVMTypeRef type, LLVMValueRef address) {
    return LLVMBuildLoad2(t->builder, type, address, "");
}

static inline LLVMValueRef offset_by(const Translator *t, LLVMValueRef base, size_t bytes) {
    return LLVMBuildInBoundsGEP2(t->builder, t->i8, base, &(LLVMValueRef){int64(t, bytes)}, 1, "");
}

static inline LLVMValueRef equals(const Translator *t, LLVMValueRef value, uint32_t constant) {
    return LLVMBuildICmp(t->builder, LLVMIntEQ, value, int32(t, constant), "");
}

static inline void resume(const Translator *t, LLVMBasicBlockRef block) { LLVMPositionBuilderAtEnd(t->builder, block); }

// Tells the optimiser how often each successor was taken.
void weigh(const Translator *t, LLVMValueRef terminator, const uint64_t *counts);

// Goes on building where the condition holds, and returns the other side.
LLVMBasicBlockRef split(const Translator *t, LLVMValueRef condition, uint64_t times_true, uint64_t times_false);

// The same when the other side is known. The condition holds `odds` times for each time that it does not.
void require(const Translator *t, LLVMValueRef condition, LLVMBasicBlockRef otherwise, uint64_t odds);

LLVMValueRef new_local(const Translator *t, LLVMTypeRef type);
LLVMValueRef new_local_slot(const Translator *t, unsigned slot);
LLVMValueRef home_of(const Translator *t, unsigned slot); // in the Cpu
void copy_slot(const Translator *t, unsigned slot, LLVMValueRef to, LLVMValueRef from);

// Adds to a 32-bit local, and gives the sum.
LLVMValueRef add_to(const Translator *t, LLVMValueRef local, LLVMValueRef amount);

// Takes from the fuel, and gives what is left.
LLVMValueRef pay(const Translator *t, LLVMValueRef cost);

// These call into library.c. `slots` has the address of each operand, and of USR.
LLVMValueRef call_library(const Translator *t, const char *name, LLVMValueRef *arguments, unsigned count);
LLVMValueRef call_semantics(const Translator *t, const Operation *operation, Mode mode, const LLVMValueRef *slots,
                            LLVMValueRef report);
