#include "exec/jit/llvm/fast_loop.h"

#include "exec/jit/llvm/counting.h"
#include "exec/jit/llvm/rehearsal.h"

enum {
    MIN_ITERATIONS = 3, // fewer do not repay the rehearsal
    RETRY_PERIOD = 4,
    LARGE_LOOP = 48, // operations
    LONG_LOOP = 24,  // iterations, so that it matters little if the rehearsal refuses the first
    OPERATIONS_PER_STORE = 4,
    VECTOR_STORE_COST = 4,
};

static LLVMValueRef at_least(const Translator *t, LLVMValueRef value, uint32_t least) {
    return LLVMBuildICmp(t->builder, LLVMIntUGE, value, int32(t, least), "");
}

static LLVMValueRef limit_to_fuel(const Translator *t, const Stretch *stretch, LLVMValueRef count) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef packets = LLVMBuildAShr(b, read(t, t->i64, t->fuel), int64(t, FUEL_PACKET_SHIFT), "");
    LLVMValueRef fit = LLVMBuildSDiv(b, LLVMBuildTrunc(b, packets, t->i32, ""),
                                     int32(t, (uint32_t)(stretch->cost >> FUEL_PACKET_SHIFT)), "");
    fit = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntSLT, fit, int32(t, 0), ""), int32(t, 0), fit, "");
    return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, fit, count, ""), fit, count, "");
}

static bool is_carried(const Stretch *loop, unsigned slot) { return loop->read_first[slot] && loop->written[slot]; }

// Each iteration overwrites such a register, and only the last one's value matters.
static bool is_scratch(const Stretch *loop, unsigned slot) {
    return loop->written[slot] && !loop->read_first[slot] && !slot_is_temporary(slot);
}

static void note_repeats(const Translator *t, const Stretch *loop, LLVMValueRef repeats) {
    LLVMBuilderRef b = t->builder;
    pay(t, LLVMBuildMul(b, LLVMBuildZExt(b, repeats, t->i64, ""), int64(t, (uint64_t)loop->cost), ""));
    // This is all that the ends of a hardware loop do, given that LPCFG is 0 and more iterations follow.
    if (loop->counter) add_to(t, t->slots[loop->counter], LLVMBuildNeg(b, repeats, ""));
    count_repeats(t, &loop->last->branches[0], repeats);
}

// A scratch register that must be kept goes home after its last change, rather than hold a host register to the end.
static void run_body(const Translator *t, const Stretch *loop, const LLVMValueRef *slots, bool keeps_scratch) {
    for (unsigned n = 0; n < loop->count; n++) {
        const Operation *operation = loop->operations[n];
        call_semantics(t, operation, MODE_TRUSTED, slots, t->target);
        for (unsigned i = 0; i < operation->row->reg_count && keeps_scratch; i++) {
            unsigned slot = operation->slot[i];
            if (is_last_write(loop, n, i) && !is_carried(loop, slot)) copy_slot(t, slot, t->slots[slot], slots[slot]);
        }
    }
}

static void run_iterations(const Translator *t, const Stretch *loop, LLVMValueRef count, bool keeps_scratch) {
    LLVMBuilderRef b = t->builder;
    LLVMValueRef slots[SLOT_COUNT], left = new_local(t, t->i32);
    copy_registers(t, loop, slots, SLOT_COUNT);
    if (t->region->flags & ROW_FLOAT) slots[REG_USR] = t->slots[REG_USR]; // the slow paths take its address
    LLVMBuildStore(b, count, left);

    LLVMBasicBlockRef body = new_block(t);
    LLVMBuildBr(b, body);
    resume(t, body);
    run_body(t, loop, slots, keeps_scratch);
    LLVMBasicBlockRef after = new_block(t);
    weigh(t, LLVMBuildCondBr(b, equals(t, add_to(t, left, int32(t, UINT32_MAX)), 0), after, body), (uint64_t[]){1, 64});

    resume(t, after);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (is_carried(loop, slot)) copy_slot(t, slot, t->slots[slot], slots[slot]);
}

// How many iterations the loop's registers leave to come. Goes to `unsure` unless they describe a plain loop.
static LLVMValueRef iterations_to_come(const Translator *t, const Stretch *loop, LLVMBasicBlockRef unsure) {
    if (!loop->counter) return int32(t, INT32_MAX);
    require(t, equals(t, read(t, t->i32, t->slots[loop->counter - 1]), loop->first->address), unsure, NEARLY_ALWAYS);
    if (loop->counter == REG_LC0) require(t, equals(t, read(t, t->i32, t->slots[REG_LPCFG]), 0), unsure, USUALLY);
    return read(t, t->i32, t->slots[loop->counter]);
}

static LLVMValueRef rehearse(const Translator *t, const Stretch *loop, LLVMValueRef count, LLVMBasicBlockRef unsure) {
    return loop->linear ? rehearse_two(t, loop, count, unsure) : rehearse_each(t, loop, count);
}

LLVMBasicBlockRef build_fast_loop(const Translator *t, const Stretch *loop) {
    LLVMBasicBlockRef checked_head = new_block(t);
    LLVMValueRef count = limit_to_fuel(t, loop, iterations_to_come(t, loop, checked_head));
    require(t, at_least(t, count, MIN_ITERATIONS), checked_head, USUALLY);
    count = rehearse(t, loop, count, checked_head);
    require(t, at_least(t, count, 2), checked_head, USUALLY);
    count = LLVMBuildSub(t->builder, count, int32(t, 1), "");
    note_repeats(t, loop, count);
    run_iterations(t, loop, count, false);
    LLVMBuildBr(t->builder, checked_head);
    resume(t, checked_head);
    return checked_head;
}

bool loop_stands_alone(const Stretch *loop, const Region *region) {
    if (loop->first == loop->last) return false;
    if (!region->profiled) return loop->count % 2; // both forms are right, and the engine for tests should meet both
    unsigned stores = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (is_scratch(loop, slot)) stores += reg_is_vector(slot) ? VECTOR_STORE_COST : 1;
    uint64_t ends = loop->last->runs - loop->last->branches[0].taken;
    return loop->count >= LARGE_LOOP && stores * OPERATIONS_PER_STORE <= loop->count &&
           (!loop->accesses || loop->last->runs >= LONG_LOOP * ends);
}

void build_lone_loop(const Translator *t, const Stretch *loop, LLVMBasicBlockRef no_room, LLVMBasicBlockRef unsure) {
    LLVMValueRef count = limit_to_fuel(t, loop, iterations_to_come(t, loop, unsure));
    require(t, at_least(t, count, 1), no_room, NEARLY_ALWAYS);
    count = rehearse(t, loop, count, unsure);
    require(t, at_least(t, count, 1), unsure, NEARLY_ALWAYS);
    note_repeats(t, loop, LLVMBuildSub(t->builder, count, int32(t, 1), ""));
    pay(t, int64(t, (uint64_t)(loop->cost - loop->last->cost)));
    run_iterations(t, loop, count, true);
}

void seldom_retry_fast_loop(const Translator *t, const Operation *loop_end, LLVMBasicBlockRef checked_head) {
    LLVMValueRef count = read(t, t->i32, t->slots[loop_counter(loop_end)]);
    require(t, equals(t, LLVMBuildURem(t->builder, count, int32(t, RETRY_PERIOD), ""), 0), checked_head, 1);
}
