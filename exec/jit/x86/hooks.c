#include "exec/jit/x86/hooks.h"

// Calls.

// The scratch register points at a Watch or a Way, whose first member is the function.
static const void *emit_tool_call(Assembler *as, uint32_t kept) {
    const void *code = asm_here(as);
    int32_t bytes = (__builtin_popcount(kept) | 1) * (int32_t)sizeof(uint64_t), at = 0; // which aligns the stack
    Rm pace = in_cpu(offsetof(Cpu, runner.pace));
    asm_alu_imm(as, ALU_SUB, true, rm_register(RSP), bytes);
    FOR_EACH_BIT(reg, kept) asm_store(as, true, rm_offset(RSP, at), (int)reg), at += sizeof(uint64_t);
    asm_store(as, true, pace, PACE);
    asm_clear_uppers(as);
    asm_move(as, true, RDI, rm_register(SCRATCH));
    asm_op(as, X86_LEA, true, RSI, in_cpu(0), 0);
    asm_op(as, X86_INDIRECT, false, INDIRECT_CALL, rm_offset(RDI, 0), 0);
    asm_move(as, true, PACE, pace);
    at = 0;
    FOR_EACH_BIT(reg, kept) asm_move(as, true, (int)reg, rm_offset(RSP, at)), at += sizeof(uint64_t);
    asm_alu_imm(as, ALU_ADD, true, rm_register(RSP), bytes);
    asm_bytes(as, X86_RETURN, 1);
    return code;
}

void emit_tool_calls(Assembler *as, NativeCode *native) {
    native->tool_call = emit_tool_call(as, GENERAL_REGISTERS & ~PRESERVED_REGISTERS);
    native->tool_call_with_floats = emit_tool_call(as, (GENERAL_REGISTERS & ~PRESERVED_REGISTERS) | FLOAT_REGISTERS);
}

static void call_tool(Emitter *e, const void *argument) {
    Assembler *as = &e->as;
    asm_constant(as, SCRATCH, (uintptr_t)argument);
    asm_bytes(as, X86_CALL, 1 + sizeof(int32_t));
    asm_aim(as, as->at - sizeof(int32_t),
            e->taken & FLOAT_REGISTERS ? e->native->tool_call_with_floats : e->native->tool_call);
}

static Rm source_in_cpu(unsigned index) { return in_cpu(offsetof(Cpu, runner.sources) + index * sizeof(uint32_t)); }

// Cold code, which goes back to where its `end` is later aimed.
typedef struct Detour {
    Stream before;
    const void *start;
    uint8_t *end;
} Detour;

static Detour start_detour(Assembler *as) {
    Stream before = asm_switch(as, STREAM_COLD);
    return (Detour){before, asm_here(as), NULL};
}

static void end_detour(Assembler *as, Detour *detour) {
    detour->end = asm_jump(as, CC_ALWAYS, NULL);
    asm_switch(as, detour->before);
}

static Rm in_annex(const Emitter *e, const void *place, int index, unsigned scale_bits) {
    return rm_indexed(GUEST_MEMORY, index, scale_bits,
                      (int32_t)((const uint8_t *)place - e->unit->target.guest_memory));
}

// Watches.

static void load_source(Emitter *e, const UnitHook *hook, unsigned source, uint32_t more) {
    int reg = register_of(e, hook->bases[source]);
    int32_t offset = (int32_t)(hook->offsets[source] + more);
    if (!offset || reg == NO_REGISTER || is_xmm(reg)) load_value(e, reg = SCRATCH, hook->bases[source]);
    if (offset) asm_op(&e->as, X86_LEA, false, SCRATCH, rm_offset(reg, offset), 0);
}

static Rm filter_bytes(Emitter *e, const UnitHook *hook, const Filter *filter) {
    unsigned source = filter->source, scale_bits = (unsigned)__builtin_ctz(filter->size);
    if (source == NO_SOURCE || is_constant(e, hook->bases[source])) {
        uint32_t address = filter->offset;
        if (source != NO_SOURCE) address += (uint32_t)node_at(e, hook->bases[source])->k + hook->offsets[source];
        return in_annex(e, filter->map + (address >> filter->shift & -filter->size), NO_REGISTER, 0);
    }
    int reg = register_of(e, hook->bases[source]);
    if (!(hook->offsets[source] + filter->offset) && reg != NO_REGISTER && !is_xmm(reg) && !e->native->avoids_pext) {
        asm_vex(&e->as, VEX_PEXT, false, SCRATCH, reg, asm_pooled(&e->as, UINT32_MAX << (filter->shift + scale_bits)),
                0);
    } else {
        load_source(e, hook, source, filter->offset);
        asm_shift(&e->as, SHIFT_RIGHT, false, SCRATCH, filter->shift + scale_bits);
    }
    return in_annex(e, filter->map, SCRATCH, scale_bits);
}

static void emit_filter(Emitter *e, const UnitHook *hook, const Filter *filter, const void *failed) {
    Assembler *as = &e->as;
    Rm bytes = filter_bytes(e, hook, filter);
    if (filter->size == 1 && filter->bits == FASTEST_FILTER_BIT) { // the host fuses this with its jump
        asm_op(as, X86_CMP_BYTE, false, GUEST_MEMORY, bytes, 0);
        asm_jump(as, CC_NOT_LESS, failed);
        return;
    }
    if (filter->size == 1 && !(filter->bits & (filter->bits - 1))) {
        asm_op(as, X86_TEST_IMM_BYTE, false, UNARY_TEST, bytes, 1);
        asm_bytes(as, filter->bits, 1);
        asm_jump(as, CC_EQUAL, failed);
        return;
    }
    uint64_t wanted = filter->bits * (UINT64_MAX / UINT8_MAX) >> (64 - 8 * filter->size);
    bool wide = filter->size == sizeof(uint64_t);
    asm_move(as, wide, SCRATCH, bytes);
    asm_vex(as, VEX_ANDN, wide, SCRATCH, SCRATCH, asm_pooled(as, wanted), 0);
    asm_jump(as, CC_NOT_EQUAL, failed);
}

static void emit_notice(Emitter *e, const UnitHook *hook) {
    for (unsigned i = 0; i < hook->watch->source_count; i++) {
        load_source(e, hook, i, 0);
        asm_store(&e->as, false, source_in_cpu(i), SCRATCH);
    }
    call_tool(e, hook->watch);
}

void emit_watch(Emitter *e, const UnitHook *hook) {
    Assembler *as = &e->as;
    const Watch *watch = hook->watch;
    e->flags = 0;
    if (watch->always_notifies) {
        emit_notice(e, hook);
        return;
    }
    Detour notice = start_detour(as);
    emit_notice(e, hook);
    end_detour(as, &notice);
    for (unsigned i = 0; i < watch->filter_count; i++) emit_filter(e, hook, &watch->filters[i], notice.start);
    asm_aim(as, notice.end, asm_here(as));
}

void emit_bank_check(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    const BankCheck *banks = &e->unit->hooks[node->k].watch->banks;
    e->flags = 0;
    load_value(e, SCRATCH, node->a);
    asm_alu_imm(as, ALU_CMP, false, rm_register(SCRATCH), UINT32_MAX >> BANK_LINE_SHIFT);
    asm_alu(as, ALU_SUB_BORROW, true, SCRATCH, rm_register(SCRATCH));
    asm_op(as, X86_SUB_FROM, true, SCRATCH, in_annex(e, banks->count, NO_REGISTER, 0), 0);
    asm_alu(as, ALU_AND, true, SCRATCH, asm_pooled(as, (uint64_t)banks->cycles << PACE_CYCLE_SHIFT));
    asm_alu(as, ALU_ADD, true, PACE, rm_register(SCRATCH));
}

// Ways.

// Leaves the offset of the passage to take, less the way's own.
static void choose_passage(Emitter *e, const Way *way, int reg) {
    Assembler *as = &e->as;
    if (!way->prediction) {
        asm_move(as, false, reg, rm_register(PACE));
        return;
    }
    Rm state = in_annex(e, way->prediction, NO_REGISTER, 0);
    asm_op(as, X86_MOVZX_BYTE, false, reg, state, 0);
    asm_vex(as, VEX_SHRX, true, reg, reg, asm_pooled(as, way->successors), 0);
    asm_op(as, X86_STORE_BYTE, false, reg, state, 0);
    asm_alu_imm(as, ALU_AND, false, rm_register(reg), MISPREDICTED);
    asm_alu(as, ALU_ADD, false, reg, rm_register(PACE));
}

void emit_near_way(Emitter *e, const Way *way) {
    Assembler *as = &e->as;
    const Passage *passage = (const Passage *)(way->nodes + way->offset);
    Detour fill = start_detour(as);
    call_tool(e, way);
    end_detour(as, &fill);
    choose_passage(e, way, SCRATCH);
    asm_alu(as, ALU_ADD, true, PACE, in_annex(e, &passage->step, SCRATCH, 0));
    asm_jump(as, CC_SIGN, fill.start);
    asm_op(as, X86_INDIRECT, true, INDIRECT_INC, in_annex(e, &passage->count, SCRATCH, 0), 0);
    asm_aim(as, fill.end, asm_here(as));
}

// As far_passage_index, but with the index left in bytes of a Passage.
void emit_far_way(Emitter *e, const Way *way) {
    enum { SCALE_BITS = 1 };
    _Static_assert(sizeof(FarPassage) == sizeof(Passage) << SCALE_BITS, "the host scales the index");
    Assembler *as = &e->as;
    const FarPassage *far = way->far_passages;
    Detour fill = start_detour(as);
    asm_store(as, false, source_in_cpu(0), SCRATCH);
    call_tool(e, way);
    asm_move(as, false, SCRATCH, source_in_cpu(0));
    end_detour(as, &fill);
    choose_passage(e, way, RDX);
    if (way->offset) asm_alu_imm(as, ALU_ADD, false, rm_register(RDX), (int32_t)way->offset);
    asm_op(as, X86_IMUL_IMM, false, RCX, rm_register(SCRATCH), sizeof(uint32_t));
    asm_bytes(as, FAR_TARGET_FACTOR, sizeof(uint32_t));
    asm_alu(as, ALU_ADD, false, RCX, rm_register(RDX));
    asm_alu_imm(as, ALU_AND, false, rm_register(RCX), (FAR_PASSAGES - 1) * sizeof(Passage));
    asm_alu(as, ALU_CMP, false, RDX, in_annex(e, &far->from, RCX, SCALE_BITS));
    asm_jump(as, CC_NOT_EQUAL, fill.start);
    asm_alu(as, ALU_CMP, false, SCRATCH, in_annex(e, &far->target, RCX, SCALE_BITS));
    asm_jump(as, CC_NOT_EQUAL, fill.start);
    asm_alu(as, ALU_ADD, true, PACE, in_annex(e, &far->passage.step, RCX, SCALE_BITS));
    asm_op(as, X86_INDIRECT, true, INDIRECT_INC, in_annex(e, &far->passage.count, RCX, SCALE_BITS), 0);
    asm_aim(as, fill.end, asm_here(as));
}
