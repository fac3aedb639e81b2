#include "exec/jit/llvm/fast_loop.h"

#include "exec/jit/llvm/loop.h"

enum {
    MIN_ITERATIONS = 4, // fewer do not repay the rehearsal
    RETRY_PERIOD = 4,
    FORCED_GUARD = SCALAR_SLOTS - 1,
};

// Falls back on the checked copy unless the condition holds.
static void require(const Translator *t, LLVMValueRef condition, LLVMBasicBlockRef checked_head) {
    LLVMBasicBlockRef holds = new_block(t);
    weigh(t, LLVMBuildCondBr(t->builder, condition, holds, checked_head), (uint64_t[]){8, 1});
    resume(t, holds);
}

static LLVMValueRef at_least(const Translator *t, LLVMValueRef value, uint32_t least) {
    return LLVMBuildICmp(t->builder, LLVMIntUGE, value, int32(t, least), "");
}

static void copy_registers(const Translator *t, const Loop *loop, LLVMValueRef *slots, unsigned end) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        slots[slot] = loop->read_first[slot] || loop->written[slot] ? new_local_slot(t, slot) : t->slots[slot];
        if (loop->read_first[slot] && slot < end) copy_slot(t, slot, slots[slot], t->slots[slot]);
    }
}

static void rehearse_iteration(const Translator *t, const Loop *loop, const LLVMValueRef *slots,
                               LLVMValueRef *reaches) {
    LLVMTypeRef reach_type = LLVMArrayType2(t->i32, sizeof(Reach) / sizeof(uint32_t));
    for (unsigned n = 0; n < loop->count; n++) {
        Operation operation = *loop->operations[n];
        if (loop->foresight[n] == FORESIGHT_NONE) continue;
        if (loop->foresight[n] == FORESIGHT_UNGUARDED) {
            operation.slot[operation.row->guard] = FORCED_GUARD;
            LLVMBuildStore(t->builder, int32(t, !(operation.row->flags & ROW_NEGATED)), slots[FORCED_GUARD]);
        }
        reaches[n] = operation.row->flags & ROW_FAULTS ? new_local(t, reach_type) : t->target;
        call_semantics(t, &operation, MODE_REHEARSAL, slots, reaches[n]);
    }
}

static LLVMValueRef limit_to_safe(const Translator *t, size_t pages, LLVMValueRef first, LLVMValueRef second,
                                  LLVMValueRef count) {
    return call_library(t, "jit_safe_count", (LLVMValueRef[]){offset_by(t, t->map, pages), first, second, count}, 4);
}

// How many of the next `count` iterations are sure not to fail.
static LLVMValueRef rehearse(const Translator *t, const Loop *loop, LLVMValueRef count,
                             LLVMBasicBlockRef checked_head) {
    LLVMValueRef slots[SLOT_COUNT], values[3][SCALAR_SLOTS], reaches[2][loop->count + 1];
    copy_registers(t, loop, slots, SCALAR_SLOTS);
    slots[FORCED_GUARD] = new_local(t, t->i32);
    for (unsigned done = 0; done <= 2; done++) {
        if (done) rehearse_iteration(t, loop, slots, reaches[done - 1]);
        for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++)
            values[done][slot] = loop->inductions >> slot & 1 ? read(t, t->i32, slots[slot]) : NULL;
    }
    for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) {
        if (!values[0][slot]) continue;
        LLVMValueRef first_step = LLVMBuildSub(t->builder, values[1][slot], values[0][slot], "");
        LLVMValueRef second_step = LLVMBuildSub(t->builder, values[2][slot], values[1][slot], "");
        require(t, LLVMBuildICmp(t->builder, LLVMIntEQ, first_step, second_step, ""), checked_head);
    }
    for (unsigned n = 0; n < loop->count; n++) {
        uint32_t flags = loop->operations[n]->row->flags;
        if (flags & ROW_LOAD) count = limit_to_safe(t, offsetof(FastMap, read), reaches[0][n], reaches[1][n], count);
        if (flags & ROW_STORE) count = limit_to_safe(t, offsetof(FastMap, write), reaches[0][n], reaches[1][n], count);
    }
    return count;
}

static LLVMValueRef limit_to_meter(const Translator *t, const Loop *loop, LLVMValueRef count) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef packets = LLVMBuildAShr(b, read(t, t->i64, t->meter), int64(t, METER_PACKET_SHIFT), "");
    LLVMValueRef fit = LLVMBuildSDiv(b, LLVMBuildTrunc(b, packets, t->i32, ""),
                                     int32(t, (uint32_t)(loop->cost >> METER_PACKET_SHIFT)), "");
    fit = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntSLT, fit, int32(t, 0), ""), int32(t, 0), fit, "");
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, fit, count, ""), fit, count, "");
}

static void run_iterations(const Translator *t, const Loop *loop, LLVMValueRef count) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef slots[SLOT_COUNT];
    unsigned counter = loop_counter(loop->end);
    pay(t, LLVMBuildMul(b, LLVMBuildZExt(b, count, t->i64, ""), int64(t, (uint64_t)loop->cost), ""));
    copy_registers(t, loop, slots, SLOT_COUNT);
    if (t->region->flags & ROW_FLOAT) slots[REG_USR] = t->slots[REG_USR]; // the slow paths take its address
    LLVMValueRef final = LLVMBuildSub(b, read(t, t->i32, slots[counter]), count, "");

    LLVMBasicBlockRef body = new_block(t), after = new_block(t);
    LLVMBuildBr(b, body);
    resume(t, body);
    for (unsigned n = 0; n < loop->count; n++) call_semantics(t, loop->operations[n], MODE_TRUSTED, slots, t->target);
    // This is all that the loop's end does, given that LPCFG is 0 and more iterations follow.
    LLVMValueRef left = LLVMBuildSub(b, read(t, t->i32, slots[counter]), int32(t, 1), "");
    LLVMBuildStore(b, left, slots[counter]);
    weigh(t, LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntNE, left, final, ""), body, after), (uint64_t[]){64, 1});

    resume(t, after);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (loop->read_first[slot] && loop->written[slot]) copy_slot(t, slot, t->slots[slot], slots[slot]);
}

LLVMBasicBlockRef build_fast_loop(Translator *t, const RegionPacket *first) {
    Loop loop;
    if (!loop_analyse(&loop, t->region, first)) return NULL;
    LLVMBasicBlockRef checked_head = new_block(t);
    unsigned counter = loop_counter(loop.end), start = counter - 1;
    LLVMValueRef count = read(t, t->i32, t->slots[counter]);
    require(t, at_least(t, count, MIN_ITERATIONS), checked_head);
    require(t, equals(t, read(t, t->i32, t->slots[start]), first->address), checked_head);
    if (counter == REG_LC0) require(t, equals(t, read(t, t->i32, t->slots[REG_LPCFG]), 0), checked_head);
    count = rehearse(t, &loop, limit_to_meter(t, &loop, count), checked_head);
    require(t, at_least(t, count, 2), checked_head);
    run_iterations(t, &loop, LLVMBuildSub(t->builder, count, int32(t, 1), ""));
    LLVMBuildBr(t->builder, checked_head);
    resume(t, checked_head);
    return checked_head;
}

void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head) {
    LLVMValueRef count = read(t, t->i32, t->slots[loop_counter(loop_end)]);
    require(t, equals(t, LLVMBuildURem(t->builder, count, int32(t, RETRY_PERIOD), ""), 0), checked_head);
}
