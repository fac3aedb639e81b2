#include "exec/jit/llvm/fast_loop.h"

#include "exec/jit/llvm/counting.h"
#include "exec/jit/llvm/loop.h"

enum {
    MIN_ITERATIONS = 4, // fewer do not repay the rehearsal
    RETRY_PERIOD = 4,
    USUALLY = 16,
    FORCED_GUARD = SCALAR_SLOTS - 1,
};

static void require(const Translator *t, LLVMValueRef condition, LLVMBasicBlockRef otherwise, uint64_t odds) {
    LLVMBasicBlockRef holds = new_block(t);
    weigh(t, LLVMBuildCondBr(t->builder, condition, holds, otherwise), (uint64_t[]){odds, 1});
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

static void start_rehearsal(const Translator *t, const Loop *loop, LLVMValueRef *slots) {
    copy_registers(t, loop, slots, SCALAR_SLOTS);
    slots[FORCED_GUARD] = new_local(t, t->i32);
}

// Either notes each access in `reaches`, or checks it and goes to `failed` if need be.
static void rehearse_iteration(const Translator *t, const Loop *loop, const LLVMValueRef *slots, LLVMValueRef *reaches,
                               LLVMBasicBlockRef failed) {
    LLVMTypeRef reach_type = LLVMArrayType2(t->i32, sizeof(Reach) / sizeof(uint32_t));
    for (unsigned n = 0; n < loop->count; n++) {
        Operation operation = *loop->operations[n];
        bool accesses = operation.row->flags & ROW_FAULTS;
        if (loop->foresight[n] == FORESIGHT_NONE) continue;
        if (loop->foresight[n] == FORESIGHT_UNGUARDED) {
            operation.slot[operation.row->guard] = FORCED_GUARD;
            LLVMBuildStore(t->builder, int32(t, !(operation.row->flags & ROW_NEGATED)), slots[FORCED_GUARD]);
        }
        if (accesses && failed) {
            LLVMValueRef outcome = call_semantics(t, &operation, MODE_PROBE, slots, t->target);
            require(t, LLVMBuildNot(t->builder, equals(t, outcome, OUTCOME_FAILED), ""), failed, NEARLY_ALWAYS);
        }
        LLVMValueRef report = accesses ? new_local(t, reach_type) : t->target;
        call_semantics(t, &operation, MODE_REHEARSAL, slots, report);
        if (reaches) reaches[n] = report;
    }
}

static LLVMValueRef add_to(const Translator *t, LLVMValueRef local, LLVMValueRef amount) {
    LLVMValueRef sum = LLVMBuildAdd(t->builder, read(t, t->i32, local), amount, "");
    LLVMBuildStore(t->builder, sum, local);
    return sum;
}

// How many of the next `count` iterations are sure to start and not to fail, found by going through them.
static LLVMValueRef rehearse_each(const Translator *t, const Loop *loop, LLVMValueRef count) {
    LLVMValueRef slots[SLOT_COUNT], passed = new_local(t, t->i32);
    LLVMBasicBlockRef again = new_block(t), done = new_block(t);
    start_rehearsal(t, loop, slots);
    LLVMBuildStore(t->builder, int32(t, 0), passed);
    LLVMBuildBr(t->builder, again);
    resume(t, again);
    rehearse_iteration(t, loop, slots, NULL, done);
    require(t, LLVMBuildICmp(t->builder, LLVMIntULT, add_to(t, passed, int32(t, 1)), count, ""), done, USUALLY);
    if (!loop->counter)
        require(t, equals(t, call_semantics(t, loop->end, MODE_REHEARSAL, slots, t->target), OUTCOME_JUMPED), done,
                USUALLY);
    LLVMBuildBr(t->builder, again);
    resume(t, done);
    return read(t, t->i32, passed);
}

static LLVMValueRef limit_to_safe(const Translator *t, size_t pages, LLVMValueRef first, LLVMValueRef second,
                                  LLVMValueRef count) {
    return call_library(t, "jit_safe_count", (LLVMValueRef[]){offset_by(t, t->map, pages), first, second, count}, 4);
}

// The same for a linear loop, from its first two.
static LLVMValueRef rehearse_two(const Translator *t, const Loop *loop, LLVMValueRef count,
                                 LLVMBasicBlockRef checked_head) {
    LLVMValueRef slots[SLOT_COUNT], values[3][SCALAR_SLOTS], reaches[2][loop->count + 1];
    start_rehearsal(t, loop, slots);
    for (unsigned done = 0; done <= 2; done++) {
        if (done) rehearse_iteration(t, loop, slots, reaches[done - 1], NULL);
        for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++)
            values[done][slot] = loop->inductions >> slot & 1 ? read(t, t->i32, slots[slot]) : NULL;
    }
    for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) {
        if (!values[0][slot]) continue;
        LLVMValueRef first_step = LLVMBuildSub(t->builder, values[1][slot], values[0][slot], "");
        LLVMValueRef second_step = LLVMBuildSub(t->builder, values[2][slot], values[1][slot], "");
        require(t, LLVMBuildICmp(t->builder, LLVMIntEQ, first_step, second_step, ""), checked_head, USUALLY);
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
    LLVMValueRef slots[SLOT_COUNT], left = new_local(t, t->i32);
    pay(t, LLVMBuildMul(b, LLVMBuildZExt(b, count, t->i64, ""), int64(t, (uint64_t)loop->cost), ""));
    // This is all that the ends of a hardware loop do, given that LPCFG is 0 and more iterations follow.
    if (loop->counter) add_to(t, t->slots[loop->counter], LLVMBuildNeg(b, count, ""));
    count_repeats(t, &loop->last->branches[0], count);
    copy_registers(t, loop, slots, SLOT_COUNT);
    if (t->region->flags & ROW_FLOAT) slots[REG_USR] = t->slots[REG_USR]; // the slow paths take its address
    LLVMBuildStore(b, count, left);

    LLVMBasicBlockRef body = new_block(t);
    LLVMBuildBr(b, body);
    resume(t, body);
    for (unsigned n = 0; n < loop->count; n++) call_semantics(t, loop->operations[n], MODE_TRUSTED, slots, t->target);
    LLVMBasicBlockRef after = new_block(t);
    weigh(t, LLVMBuildCondBr(b, equals(t, add_to(t, left, int32(t, UINT32_MAX)), 0), after, body), (uint64_t[]){1, 64});

    resume(t, after);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (loop->read_first[slot] && loop->written[slot]) copy_slot(t, slot, t->slots[slot], slots[slot]);
}

LLVMBasicBlockRef build_fast_loop(Translator *t, const RegionPacket *first) {
    Loop loop;
    if (!loop_analyse(&loop, t->region, first)) return NULL;
    LLVMBasicBlockRef checked_head = new_block(t);
    LLVMValueRef count = loop.counter ? read(t, t->i32, t->slots[loop.counter]) : int32(t, INT32_MAX);
    if (loop.counter)
        require(t, equals(t, read(t, t->i32, t->slots[loop.counter - 1]), first->address), checked_head, NEARLY_ALWAYS);
    if (loop.counter == REG_LC0) require(t, equals(t, read(t, t->i32, t->slots[REG_LPCFG]), 0), checked_head, USUALLY);
    require(t, at_least(t, count, MIN_ITERATIONS), checked_head, USUALLY);
    count = limit_to_meter(t, &loop, count);
    count = loop.linear ? rehearse_two(t, &loop, count, checked_head) : rehearse_each(t, &loop, count);
    require(t, at_least(t, count, 2), checked_head, USUALLY);
    run_iterations(t, &loop, LLVMBuildSub(t->builder, count, int32(t, 1), ""));
    LLVMBuildBr(t->builder, checked_head);
    resume(t, checked_head);
    return checked_head;
}

void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head) {
    LLVMValueRef count = read(t, t->i32, t->slots[loop_counter(loop_end)]);
    require(t, equals(t, LLVMBuildURem(t->builder, count, int32(t, RETRY_PERIOD), ""), 0), checked_head, 1);
}
