#include "exec/jit/hooks.h"

#include <stdlib.h>

static void append(TraceBuilder *builder, unsigned index) {
    const UnitHook *hook = &builder->unit->hooks[index];
    Ir *ir = builder->ir;
    if (hook->way) ir_append(ir, (Node){IR_PASSAGE, .k = index});
    if (hook->watch && (hook->watch->filter_count || hook->watch->always_notifies))
        ir_append(ir, (Node){IR_WATCH, .a = hook->bases[0], .b = hook->bases[1], .c = hook->bases[2], .k = index});
}

static Ref with(Ir *ir, IrOp op, Ref value, uint32_t constant) {
    return ir_binary(ir, op, false, value, ir_constant(ir, constant));
}

// As banks_conflict. Turned round, the bank's bits are on top, so one comparison sees to them and to the line's.
static void append_bank_check(TraceBuilder *builder, unsigned index) {
    enum { BANK_BYTES = 8, LINE_BYTES = 1 << BANK_LINE_SHIFT };
    const UnitHook *hook = &builder->unit->hooks[index];
    Ir *ir = builder->ir;
    if (!hook->watch || !hook->watch->banks.count) return;
    bool is_guarded = hook->watch->banks.is_guarded;
    uint32_t distance = hook->offsets[0] - hook->offsets[1], within = distance % LINE_BYTES;
    Ref addresses[2], difference = ir_constant(ir, distance);
    for (unsigned i = 0; i < 2; i++) addresses[i] = with(ir, IR_ADD, hook->bases[i], hook->offsets[i]);
    if (hook->bases[0] != hook->bases[1] || within)
        difference = ir_binary(ir, IR_XOR, false, addresses[0], addresses[1]);
    if (hook->bases[0] == hook->bases[1] &&
        (labs((int32_t)distance) < BANK_BYTES || (within >= BANK_BYTES && within <= LINE_BYTES - BANK_BYTES)))
        return;
    Ref turned = with(ir, IR_SUB, with(ir, IR_ROL, with(ir, IR_AND, difference, -BANK_BYTES), 32 - BANK_LINE_SHIFT), 1);
    for (unsigned i = 0; is_guarded && i < 2; i++)
        turned = ir_select(ir, ir_condition(ir, with(ir, IR_EQUAL, addresses[i], NO_ACCESS)),
                           ir_constant(ir, UINT32_MAX), turned);
    ir_append(ir, (Node){IR_BANK_CHECK, .a = turned, .k = index});
}

void build_waiting_hooks(TraceBuilder *builder) {
    for (; builder->first_waiting_hook < builder->unit->hook_count; builder->first_waiting_hook++) {
        append(builder, builder->first_waiting_hook);
        append_bank_check(builder, builder->first_waiting_hook);
    }
}

static void add(TraceBuilder *builder, UnitHook hook) {
    builder->unit->hooks[builder->unit->hook_count++] = hook;
    if (!builder_is_deferring(builder)) build_waiting_hooks(builder);
}

// An address is kept as its base, which is likely to be in a register anyway.
void build_watch(TraceBuilder *builder, const Op *op) {
    const Ir *ir = builder->ir;
    UnitHook hook = {.watch = op->watch};
    for (unsigned i = 0; i < op->watch->source_count; i++) {
        const Node *node = &ir->nodes[hook.bases[i] = builder_get(builder, op->slot[i])];
        if (node->op == IR_ADD && !node->wide && ir_is_constant(ir, node->b))
            hook.bases[i] = node->a, hook.offsets[i] = (uint32_t)ir->nodes[node->b].k;
    }
    add(builder, hook);
}

void build_passage(TraceBuilder *builder, const Way *way) {
    if (way) add(builder, (UnitHook){.way = way});
}
