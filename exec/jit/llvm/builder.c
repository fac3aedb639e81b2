#include "exec/jit/llvm/builder.h"

#include "gen/actions.h"

#include <stdio.h>

void weigh(const Translator *t, LLVMValueRef terminator, const uint64_t *counts) {
    unsigned successors = LLVMGetNumSuccessors(terminator);
    LLVMMetadataRef items[1 + successors];
    uint64_t most = 0;
    for (unsigned i = 0; i < successors; i++) most = counts[i] > most ? counts[i] : most;
    items[0] = LLVMMDStringInContext2(t->context, "branch_weights", strlen("branch_weights"));
    for (unsigned i = 0; i < successors; i++)
        items[1 + i] = LLVMValueAsMetadata(int32(t, 1 + (uint32_t)(counts[i] / (1 + (most >> 20)))));
    LLVMSetMetadata(terminator, LLVMGetMDKindIDInContext(t->context, "prof", strlen("prof")),
                    LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, items, 1 + successors)));
}

LLVMBasicBlockRef split(const Translator *t, LLVMValueRef condition, uint64_t times_true, uint64_t times_false) {
    LLVMBasicBlockRef when_true = new_block(t), when_false = new_block(t);
    weigh(t, LLVMBuildCondBr(t->builder, condition, when_true, when_false), (uint64_t[]){times_true, times_false});
    LLVMPositionBuilderAtEnd(t->builder, when_true);
    return when_false;
}

void require(const Translator *t, LLVMValueRef condition, LLVMBasicBlockRef otherwise, uint64_t odds) {
    LLVMBasicBlockRef holds = new_block(t);
    weigh(t, LLVMBuildCondBr(t->builder, condition, holds, otherwise), (uint64_t[]){odds, 1});
    resume(t, holds);
}

LLVMValueRef new_local(const Translator *t, LLVMTypeRef type) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder), entry = LLVMGetEntryBasicBlock(t->function);
    LLVMPositionBuilder(t->builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef local = LLVMBuildAlloca(t->builder, type, "");
    resume(t, here);
    return local;
}

LLVMValueRef new_local_slot(const Translator *t, unsigned slot) {
    if (!reg_is_vector(slot)) return new_local(t, t->i32);
    LLVMValueRef local = new_local(t, LLVMArrayType2(t->i8, t->region->vector_bytes));
    LLVMSetAlignment(local, MAX_VECTOR_BYTES);
    return local;
}

LLVMValueRef home_of(const Translator *t, unsigned slot) {
    return offset_by(t, t->cpu,
                     reg_is_vector(slot) ? offsetof(Cpu, vector) + (size_t)(slot - REG_V0) * MAX_VECTOR_BYTES
                                         : offsetof(Cpu, reg) + slot * sizeof(uint32_t));
}

// Vectors move in pieces of 64 bytes, which is how the semantic functions see them on the best hosts.
void copy_slot(const Translator *t, unsigned slot, LLVMValueRef to, LLVMValueRef from) {
    enum { PIECE = 64 };
    if (!reg_is_vector(slot)) LLVMBuildStore(t->builder, read(t, t->i32, from), to);
    for (unsigned at = 0; reg_is_vector(slot) && at < t->region->vector_bytes; at += PIECE)
        LLVMBuildStore(t->builder, read(t, LLVMVectorType(t->i64, PIECE / 8), offset_by(t, from, at)),
                       offset_by(t, to, at));
}

LLVMValueRef add_to(const Translator *t, LLVMValueRef local, LLVMValueRef amount) {
    LLVMValueRef sum = LLVMBuildAdd(t->builder, read(t, t->i32, local), amount, "");
    LLVMBuildStore(t->builder, sum, local);
    return sum;
}

LLVMValueRef pay(const Translator *t, LLVMValueRef cost) {
    LLVMValueRef left = LLVMBuildSub(t->builder, read(t, t->i64, t->fuel), cost, "");
    LLVMBuildStore(t->builder, left, t->fuel);
    return left;
}

LLVMValueRef call_library(const Translator *t, const char *name, LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef parameters[count];
    for (unsigned i = 0; i < count; i++) parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(t->i32, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(t->module, name);
    return LLVMBuildCall2(t->builder, type, function ? function : LLVMAddFunction(t->module, name, type), arguments,
                          count, "");
}

LLVMValueRef call_semantics(const Translator *t, const Operation *operation, Mode mode, const LLVMValueRef *slots,
                            LLVMValueRef report) {
    enum { FIXED = 8 };
    const Row *row = operation->row;
    char name[32];
    if (row->flags & ROW_HVX)
        snprintf(name, sizeof name, "jit_hvx_%u", row->action - SCALAR_ACTION_COUNT);
    else
        snprintf(name, sizeof name, "jit_scalar_%u", row->action);
    LLVMValueRef arguments[FIXED + MAX_REGS] = {
        t->cpu,
        t->map,
        slots[REG_USR],
        report,
        int32(t, mode),
        int32(t, t->region->flat),
        int32(t, operation->imm[0]),
        int32(t, operation->imm[1]),
    };
    for (unsigned i = 0; i < MAX_REGS; i++)
        arguments[FIXED + i] = i < row->reg_count ? slots[operation->slot[i]] : LLVMConstNull(t->pointer);
    return call_library(t, name, arguments, FIXED + MAX_REGS);
}
