#include "exec/jit/llvm/fast_loop.h"

#include "exec/jit/llvm/counting.h"
#include "exec/jit/llvm/rehearsal.h"

enum {
    MIN_ITERATIONS = 3, // fewer do not repay the rehearsal
    RETRY_PERIOD = 4,
};

static LLVMValueRef at_least(const Translator *t, LLVMValueRef value, uint32_t least) {
    return LLVMBuildICmp(t->builder, LLVMIntUGE, value, int32(t, least), "");
}

static LLVMValueRef limit_to_meter(const Translator *t, const Stretch *stretch, LLVMValueRef count) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef packets = LLVMBuildAShr(b, read(t, t->i64, t->meter), int64(t, METER_PACKET_SHIFT), "");
    LLVMValueRef fit = LLVMBuildSDiv(b, LLVMBuildTrunc(b, packets, t->i32, ""),
                                     int32(t, (uint32_t)(stretch->cost >> METER_PACKET_SHIFT)), "");
    fit = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntSLT, fit, int32(t, 0), ""), int32(t, 0), fit, "");
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, fit, count, ""), fit, count, "");
}

static void run_iterations(const Translator *t, const Stretch *stretch, LLVMValueRef count) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef slots[SLOT_COUNT], left = new_local(t, t->i32);
    pay(t, LLVMBuildMul(b, LLVMBuildZExt(b, count, t->i64, ""), int64(t, (uint64_t)stretch->cost), ""));
    // This is all that the ends of a hardware loop do, given that LPCFG is 0 and more iterations follow.
    if (stretch->counter) add_to(t, t->slots[stretch->counter], LLVMBuildNeg(b, count, ""));
    count_repeats(t, &stretch->last->branches[0], count);
    copy_registers(t, stretch, slots, SLOT_COUNT);
    if (t->region->flags & ROW_FLOAT) slots[REG_USR] = t->slots[REG_USR]; // the slow paths take its address
    LLVMBuildStore(b, count, left);

    LLVMBasicBlockRef body = new_block(t);
    LLVMBuildBr(b, body);
    resume(t, body);
    for (unsigned n = 0; n < stretch->count; n++)
        call_semantics(t, stretch->operations[n], MODE_TRUSTED, slots, t->target);
    LLVMBasicBlockRef after = new_block(t);
    weigh(t, LLVMBuildCondBr(b, equals(t, add_to(t, left, int32(t, UINT32_MAX)), 0), after, body), (uint64_t[]){1, 64});

    resume(t, after);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (stretch->read_first[slot] && stretch->written[slot]) copy_slot(t, slot, t->slots[slot], slots[slot]);
}

LLVMBasicBlockRef build_fast_loop(Translator *t, const RegionPacket *first) {
    Stretch stretch;
    if (!find_loop(&stretch, t->region, first)) return NULL;
    LLVMBasicBlockRef checked_head = new_block(t);
    LLVMValueRef count = stretch.counter ? read(t, t->i32, t->slots[stretch.counter]) : int32(t, INT32_MAX);
    if (stretch.counter)
        require(t, equals(t, read(t, t->i32, t->slots[stretch.counter - 1]), first->address), checked_head,
                NEARLY_ALWAYS);
    if (stretch.counter == REG_LC0)
        require(t, equals(t, read(t, t->i32, t->slots[REG_LPCFG]), 0), checked_head, USUALLY);
    count = limit_to_meter(t, &stretch, count);
    require(t, at_least(t, count, MIN_ITERATIONS), checked_head, USUALLY);
    count = stretch.linear ? rehearse_two(t, &stretch, count, checked_head) : rehearse_each(t, &stretch, count);
    require(t, at_least(t, count, 2), checked_head, USUALLY);
    run_iterations(t, &stretch, LLVMBuildSub(t->builder, count, int32(t, 1), ""));
    LLVMBuildBr(t->builder, checked_head);
    resume(t, checked_head);
    return checked_head;
}

void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head) {
    LLVMValueRef count = read(t, t->i32, t->slots[loop_counter(loop_end)]);
    require(t, equals(t, LLVMBuildURem(t->builder, count, int32(t, RETRY_PERIOD), ""), 0), checked_head, 1);
}
