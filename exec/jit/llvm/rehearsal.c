#include "exec/jit/llvm/rehearsal.h"

enum {
    FORCED_GUARD = SCALAR_SLOTS - 1,
    FEW_ACCESSES = 48, // for more, the quick test takes longer to compile than it is likely to save
};

void copy_registers(const Translator *t, const Stretch *stretch, LLVMValueRef *slots, unsigned end) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        slots[slot] = stretch->read_first[slot] || stretch->written[slot] ? new_local_slot(t, slot) : t->slots[slot];
        if (stretch->read_first[slot] && slot < end) copy_slot(t, slot, slots[slot], t->slots[slot]);
    }
}

static void start_rehearsal(const Translator *t, const Stretch *stretch, LLVMValueRef *slots) {
    copy_registers(t, stretch, slots, SCALAR_SLOTS);
    slots[FORCED_GUARD] = new_local(t, t->i32);
}

// Either notes each access in `reaches`, or checks it and goes to `failed` if need be.
static void rehearse_iteration(const Translator *t, const Stretch *stretch, const LLVMValueRef *slots,
                               LLVMValueRef *reaches, LLVMBasicBlockRef failed) {
    LLVMTypeRef reach_type = LLVMArrayType2(t->i32, sizeof(Reach) / sizeof(uint32_t));
    for (unsigned n = 0; n < stretch->count; n++) {
        Operation operation = *stretch->operations[n];
        bool accesses = operation.row->flags & ROW_FAULTS;
        if (stretch->foresight[n] == FORESIGHT_NONE) continue;
        if (stretch->foresight[n] == FORESIGHT_UNGUARDED) {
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

LLVMValueRef rehearse_each(const Translator *t, const Stretch *stretch, LLVMValueRef count) {
    LLVMValueRef slots[SLOT_COUNT], passed = new_local(t, t->i32);
    LLVMBasicBlockRef again = new_block(t), done = new_block(t);
    start_rehearsal(t, stretch, slots);
    LLVMBuildStore(t->builder, int32(t, 0), passed);
    LLVMBuildBr(t->builder, again);
    resume(t, again);
    rehearse_iteration(t, stretch, slots, NULL, done);
    require(t, LLVMBuildICmp(t->builder, LLVMIntULT, add_to(t, passed, int32(t, 1)), count, ""), done, USUALLY);
    if (!stretch->counter)
        require(t, equals(t, call_semantics(t, stretch->end, MODE_REHEARSAL, slots, t->target), OUTCOME_JUMPED), done,
                USUALLY);
    LLVMBuildBr(t->builder, again);
    resume(t, done);
    return read(t, t->i32, passed);
}

// Calls a library function for each access. With `evidence` it is the quick one; otherwise each lowers the count.
static LLVMValueRef examine_accesses(const Translator *t, const Stretch *stretch, const LLVMValueRef *first,
                                     const LLVMValueRef *second, LLVMValueRef count, LLVMValueRef evidence) {
    for (unsigned n = 0; n < stretch->count; n++) {
        for (int storing = 0; storing <= 1 && stretch->foresight[n] != FORESIGHT_NONE; storing++) {
            if (!(stretch->operations[n]->row->flags & (storing ? ROW_STORE : ROW_LOAD))) continue;
            LLVMValueRef pages = offset_by(t, t->map, storing ? offsetof(SoftTlb, write) : offsetof(SoftTlb, read));
            LLVMValueRef arguments[] = {pages, first[n], second[n], count, evidence};
            if (evidence)
                call_library(t, "jit_gather_evidence", arguments, 5);
            else
                count = call_library(t, "jit_safe_count", arguments, 4);
        }
    }
    return count;
}

static LLVMValueRef limit_to_safe(const Translator *t, const Stretch *stretch, const LLVMValueRef *first,
                                  const LLVMValueRef *second, LLVMValueRef count) {
    if (stretch->accesses > FEW_ACCESSES) return examine_accesses(t, stretch, first, second, count, NULL);
    LLVMValueRef evidence = new_local(t, t->i64), safe = new_local(t, t->i32);
    LLVMBasicBlockRef known = new_block(t);
    LLVMBuildStore(t->builder, int64(t, UINT64_MAX), evidence);
    LLVMBuildStore(t->builder, examine_accesses(t, stretch, first, second, count, evidence), safe);
    require(t, LLVMBuildIsNull(t->builder, read(t, t->i64, evidence), ""), known, 0);
    LLVMBuildStore(t->builder, examine_accesses(t, stretch, first, second, count, NULL), safe);
    LLVMBuildBr(t->builder, known);
    resume(t, known);
    return read(t, t->i32, safe);
}

LLVMValueRef rehearse_two(const Translator *t, const Stretch *stretch, LLVMValueRef count, LLVMBasicBlockRef uneven) {
    LLVMValueRef slots[SLOT_COUNT], values[3][SCALAR_SLOTS], reaches[2][stretch->count + 1];
    start_rehearsal(t, stretch, slots);
    for (unsigned done = 0; done <= 2; done++) {
        if (done) rehearse_iteration(t, stretch, slots, reaches[done - 1], NULL);
        for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++)
            values[done][slot] = stretch->inductions >> slot & 1 ? read(t, t->i32, slots[slot]) : NULL;
    }
    for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) {
        if (!values[0][slot]) continue;
        LLVMValueRef first_step = LLVMBuildSub(t->builder, values[1][slot], values[0][slot], "");
        LLVMValueRef second_step = LLVMBuildSub(t->builder, values[2][slot], values[1][slot], "");
        require(t, LLVMBuildICmp(t->builder, LLVMIntEQ, first_step, second_step, ""), uneven, USUALLY);
    }
    return limit_to_safe(t, stretch, reaches[0], reaches[1], count);
}

void rehearse_once(const Translator *t, const Stretch *stretch, LLVMBasicBlockRef failed) {
    LLVMValueRef slots[SLOT_COUNT];
    start_rehearsal(t, stretch, slots);
    rehearse_iteration(t, stretch, slots, NULL, failed);
}
