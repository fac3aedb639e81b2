// The ways into and out of compiled code, and the walk over a unit's traces.
#include "exec/jit/backend.h"

#include "exec/jit/vector/instantiate.h"
#include "exec/jit/vector/samples.h"
#include "exec/jit/x86/arithmetic.h"
#include "exec/jit/x86/edges.h"
#include "exec/jit/x86/hooks.h"
#include "exec/jit/x86/memory.h"
#include "exec/jit/x86/registers.h"
#include "exec/interp/interp.h"

#include <stdlib.h>
#include <sys/param.h>

enum { STACK_BYTES = 16 << 10, LOOP_ALIGNMENT = 32, UNCHECKED_PACKETS = 64 };

static const HostRegister saved_registers[] = {RBX, RBP, R12, R13, R14, R15};
enum { SAVED_COUNT = sizeof saved_registers / sizeof *saved_registers };

static void emit_way_out(Assembler *as, NativeCode *native) {
    native->leave = asm_here(as);
    asm_store(as, false, home_of(REG_PC), SCRATCH);
    asm_constant(as, SCRATCH, 0);
    native->hand_over = asm_here(as);
    FOR_EACH_BIT(reg, convention.used) asm_store(as, false, home_of(convention.slots[reg]), (int)reg);
    asm_store(as, true, in_cpu(offsetof(Cpu, runner.fuel)), FUEL);
    asm_store(as, true, in_cpu(offsetof(Cpu, runner.pace)), PACE);
    asm_move(as, true, RSP, rm_data((const void *)native->stack_base));
    asm_clear_uppers(as);
    for (unsigned i = SAVED_COUNT; i--;) asm_pop(as, saved_registers[i]);
    asm_bytes(as, X86_RETURN, 1);
}

static void emit_way_in(Assembler *as, NativeCode *native) {
    native->enter = (__typeof__(native->enter))asm_here(as);
    for (unsigned i = 0; i < SAVED_COUNT; i++) asm_push(as, saved_registers[i]);
    asm_store(as, true, rm_data((const void *)native->stack_base), RSP);
    asm_op(as, X86_LEA, true, SCRATCH, rm_offset(RSP, -STACK_BYTES), 0);
    asm_store(as, true, rm_data((const void *)native->stack_limit), SCRATCH);
    // A return that finds no call of its own leaves, if it matches this at all. The third word aligns the stack.
    asm_op(as, X86_LEA, true, SCRATCH, rm_data(native->leave), 0);
    for (unsigned i = 0; i < 3; i++) asm_push(as, SCRATCH);
    asm_op(as, X86_LEA, true, CPU, rm_offset(RDI, CPU_BIAS), 0);
    asm_op(as, X86_LEA, true, GUEST_MEMORY, rm_offset(RCX, FLAT_MEMORY_OFFSET), 0);
    asm_move(as, true, FUEL, rm_register(RDX));
    asm_move(as, true, PACE, in_cpu(offsetof(Cpu, runner.pace)));
    asm_move(as, true, RCX, rm_register(RSI));
    asm_move(as, false, SCRATCH, rm_register(R8));
    FOR_EACH_BIT(reg, convention.used) asm_move(as, false, (int)reg, home_of(convention.slots[reg]));
    asm_op(as, X86_INDIRECT, false, INDIRECT_JUMP, rm_register(RCX), 0);
}

Backend *backend_create(NativeCode *native) {
    Emitter *e = malloc(sizeof *e); // most of it is never touched
    if (!e) return NULL;
    e->native = native;
    e->as = (Assembler){native->memory.ends[STREAM_MAIN], STREAM_MAIN, &native->memory};
    e->locations[0] = (Location){NO_REGISTER, NO_SLOT, 0};
    e->lifetimes.of[0] = (Lifetime){0};
    e->lifetimes.uses[0].next = 0;
    native->stack_base = (void **)code_memory_allocate(&native->memory, sizeof(void *));
    native->stack_limit = (void **)code_memory_allocate(&native->memory, sizeof(void *));
    native->spills = code_memory_allocate(&native->memory, IR_MAX_NODES * sizeof(uint64_t));
    e->vectors.as = &e->as;
    e->vectors.spills = code_memory_allocate_vectors(&native->memory, VECTOR_SPILL_BYTES);
    emit_way_out(&e->as, native);
    emit_way_in(&e->as, native);
    emit_tool_calls(&e->as, native);
    asm_switch(&e->as, STREAM_MAIN);
    return e;
}

void backend_relink(Backend *backend, const Block *block) {
    for (const Link *link = block->links; link; link = link->next) aim_link(backend, link, block);
}

void backend_destroy(Backend *backend) { free(backend); }

// Nodes.

static BlockExit end_call(HANDLER_PARAMETERS) {
    (void)cpu, (void)op, (void)fuel, (void)map;
    return EXIT_LOOKUP;
}

// The handlers run on copies of the ops, which have one at their end that returns. At the first level, others look at
// the operands that a region may guess.
static Op *copy_ops(Emitter *e, const Call *call) {
    CodeMemory *memory = e->as.memory;
    const Target *target = &e->unit->target;
    Op *ops = code_memory_allocate(memory, ((1U + target->counts_exits) * call->count + 1) * sizeof(Op)), *copy = ops;
    for (unsigned i = call->first; i < call->first + call->count; i++) {
        Op *op = &call->block->head.body[i];
        Origin origin = block_origins(call->block)[i];
        bool is_vector = origin.opcode < OPCODE_COUNT && isa_rows[origin.opcode].flags & ROW_HVX;
        const VectorTemplate *template =
            is_vector && target->counts_exits ? vector_template(target, &isa_rows[origin.opcode]) : NULL;
        if (template && template->control != NO_CONTROL)
            *copy++ = sampling_op(memory, op, template->control,
                                  reg_is_vector(op->slot[template->control]) ? target->vector_bytes : 1);
        *copy = *op;
        copy++->run = interp_handler(origin, target->level, target->vector_bytes);
    }
    copy->run = end_call;
    return ops;
}

static void emit_call(Emitter *e, const Call *call) {
    Assembler *as = &e->as;
    const Op *ops = copy_ops(e, call);
    prepare_for_call(e, call);
    if (e->unit->vectors.stretch_count) asm_clear_uppers(as);
    asm_op(as, X86_LEA, true, RDI, in_cpu(0), 0);
    asm_op(as, X86_LEA, true, RSI, rm_data(ops), 0);
    asm_op(as, X86_LEA, true, RCX, rm_offset(GUEST_MEMORY, -FLAT_MEMORY_OFFSET), 0);
    if (call->reads_fuel)
        load_true_fuel(e, RDX, call->cost);
    else
        asm_constant(as, RDX, 0); // a handler that fails still subtracts from it
    asm_op(as, X86_INDIRECT, false, INDIRECT_CALL, rm_offset(RSI, offsetof(Op, run)), 0);
    e->flags = 0;
}

static void emit_argument(Emitter *e, const Node *node) {
    asm_store(&e->as, node->aux == sizeof(uint64_t), rm_data(e->vectors.private + node->k), in_register(e, node->a));
}

static void emit_vectors(Emitter *e, const Stretch *stretch) {
    for (unsigned i = 0; i < stretch->base_count; i++) e->vectors.bases[i] = (int8_t)in_register(e, stretch->bases[i]);
    prepare_for_stretch(e);
    e->vectors.spilled = 0;
    emit_stretch(&e->vectors, stretch, stretch->has_guards ? emit_cold_edge(e, &e->unit->edges[stretch->edge]) : NULL);
    e->native->stretch_count++;
    e->native->vector_spill_count += e->vectors.spilled;
    e->flags = 0;
}

static void emit_exit(Emitter *e, const Node *node) {
    const UnitEdge *edge = &e->unit->edges[node->k];
    ConditionCode condition = node->a ? emit_condition(e, node->a) ^ node->aux : CC_ALWAYS;
    if (edge->way == WAY_FAILED_CALL)
        asm_op(&e->as, X86_TEST, false, RAX, rm_register(RAX), 0), condition = CC_NOT_EQUAL;
    for (unsigned i = 0; i <= edge->override_count; i++) { // the edge may overwrite the slots in which they lie
        Ref needed = i < edge->override_count ? edge->overrides[i] : edge->target;
        if (needed && !is_constant(e, needed) && register_of(e, needed) == NO_REGISTER) in_register(e, needed);
    }
    emit_edge(e, edge, condition);
}

static void emit_nodes(Emitter *e, Ref first, Ref end) {
    for (Ref at = first; at < end; at++) {
        const Node *node = node_at(e, at);
        const Lifetime *life = &e->lifetimes.of[at];
        bool is_needed =
            ir_has_effect(node) || node->op == IR_RELOAD || (life->expiry && !life->is_sunk && node->op > IR_GET);
        if (!is_needed) continue;
        registers_advance(e, at);
        switch (node->op) {
        case IR_SET: set_slot(e, node->aux, node->a); break;
        case IR_RELOAD: reload_slot(e, node->aux); break;
        case IR_CHECK: emit_check(e, node); break;
        case IR_PEEK:
        case IR_LOAD: emit_load(e, node); break;
        case IR_POKE:
        case IR_STORE: emit_store(e, node); break;
        case IR_SCAN: emit_scan(e, node); break;
        case IR_WIPE: emit_wipe(e, node); break;
        case IR_CALL: emit_call(e, &e->unit->calls[node->k]); break;
        case IR_ARGUMENT: emit_argument(e, node); break;
        case IR_VECTORS: emit_vectors(e, &e->unit->vectors.stretches[node->k]); break;
        case IR_WATCH: emit_watch(e, &e->unit->hooks[node->k]); break;
        case IR_BANK_CHECK: emit_bank_check(e, node); break;
        case IR_PASSAGE: emit_near_way(e, e->unit->hooks[node->k].way), e->flags = 0; break;
        case IR_EXIT: emit_exit(e, node); break;
        default: emit_arithmetic(e, node);
        }
    }
}

// Traces.

// With no nodes, for the code between two placements.
static void start_empty(Emitter *e, const Placement *placement) {
    Ref nothing = ir_append(&e->unit->ir, (Node){.op = IR_NOTHING});
    registers_start(e, placement, nothing, nothing + 1);
}

static void emit_countdown(Emitter *e, Block *block, uint32_t runs) {
    Assembler *as = &e->as;
    uint32_t *left = code_memory_allocate(as->memory, sizeof *left);
    *left = runs;
    block->runs_left = left;
    Stream before = asm_switch(as, STREAM_COLD);
    const void *hot = asm_here(as);
    asm_constant(as, SCRATCH, (uintptr_t)&block->head + NATIVE_HOT);
    asm_jump(as, CC_ALWAYS, e->native->hand_over);
    asm_switch(as, before);
    asm_alu_imm(as, ALU_SUB, false, rm_data(left), 1);
    asm_jump(as, CC_BELOW, hot);
}

// If no edge has placed the trace yet, nothing runs into it, and so its entry can.
static NativeEntry emit_entry(Emitter *e, const Trace *trace, Label *label) {
    Assembler *as = &e->as;
    bool is_apart = label->is_placed;
    asm_switch(as, is_apart ? STREAM_SIDE : label->follows_call ? STREAM_COLD : STREAM_MAIN);
    NativeEntry entry = {trace->block, asm_here(as), NULL};
    asm_alu_imm(as, ALU_CMP, false, rm_register(SCRATCH), (int32_t)trace->block->head.address);
    asm_jump(as, CC_NOT_EQUAL, e->native->leave);
    if (label->follows_call) {
        uint8_t *matched = asm_jump(as, CC_ALWAYS, NULL);
        asm_switch(as, STREAM_MAIN);
        asm_aim(as, matched, asm_here(as));
    }
    entry.direct = asm_here(as);
    if (trace->has_predecessor) {
        UnitEdge edge = {.trace = (int16_t)e->trace};
        start_empty(e, &convention);
        conform(e, &edge, &placed_label(e, &edge)->placement);
        refund(e, label->unpaid);
    }
    if (is_apart) label->entry_jump = asm_jump(as, CC_ALWAYS, NULL);
    asm_switch(as, STREAM_MAIN);
    return entry;
}

// Edges look at the fuel only when they go back or out, so a long way forward needs a look of its own.
static void emit_fuel_check(Emitter *e, const Trace *trace, Label *label) {
    Fuel length = MAX(node_edge(e->unit, node_at(e, trace->end - 1))->cost, 0);
    bool is_due = label->unchecked && label->unchecked + fuel_packets(length) > UNCHECKED_PACKETS;
    e->native->margin = MAX(e->native->margin, fuel_cost((is_due ? 0 : label->unchecked) + fuel_packets(length), 0, 0));
    if (!is_due && trace->loop_end == NO_TRACE) return;
    Fuel unpaid = label->unpaid;
    label->unpaid = 0;
    start_empty(e, &label->placement);
    label->out_of_fuel = emit_cold_edge(e, &(UnitEdge){WAY_HAND_OVER, .op = trace->op});
    if (!is_due) return;
    asm_alu(&e->as, ALU_SUB, true, FUEL, asm_pooled(&e->as, (uint64_t)unpaid));
    asm_jump(&e->as, CC_LESS, label->out_of_fuel);
    label->unchecked = 0;
}

static void set_goal(Emitter *e, const Trace *trace) {
    const UnitEdge *last = node_edge(e->unit, node_at(e, trace->end - 1));
    bool is_open = last->way == WAY_TO_TRACE && !e->labels[last->trace].is_placed;
    e->goal = last->way != WAY_TO_TRACE ? &convention : &e->labels[is_open ? (int)e->trace : last->trace].placement;
    e->wanted = is_open ? e->unit->traces[last->trace].live : 0;
    FOR_EACH_BIT(reg, is_open ? 0 : e->goal->used) e->wanted |= slot_bit(e->goal->slots[reg]);
}

static void emit_trace(Emitter *e, const Trace *trace, Label *label) {
    Assembler *as = &e->as;
    if (!label->is_placed) label->is_placed = true, label->placement = convention;
    bind_label(e, label);
    if (label->entry_jump) asm_aim(as, label->entry_jump, label->code);
    emit_fuel_check(e, trace, label);
    set_goal(e, trace);
    if (trace->loop_end != NO_TRACE && trace->prologue == trace->prologue_end) asm_align(as, LOOP_ALIGNMENT);
    label->loop = asm_here(as);
    if (trace->prologue != trace->prologue_end) {
        registers_start(e, &label->placement, trace->prologue, trace->prologue_end);
        emit_nodes(e, trace->prologue, trace->prologue_end);
        conform(e, &(UnitEdge){0}, &label->placement);
        asm_align(as, LOOP_ALIGNMENT);
    }
    label->own_loop = asm_here(as);
    registers_start(e, &label->placement, trace->first, trace->end);
    emit_nodes(e, trace->first, trace->end);
}

unsigned backend_emit(Backend *backend, JitUnit *unit, const BlockCache *cache, uint32_t countdown,
                      NativeEntry entries[UNIT_MAX_TRACES]) {
    Emitter *e = backend;
    unsigned entry_count = 0, node_count = unit->ir.count;
    e->unit = unit;
    e->cache = cache;
    e->vectors.unit = unit;
    e->vectors.private = code_memory_allocate_vectors(e->as.memory, unit->vectors.private_bytes);
    memset(e->labels, 0, unit->trace_count * sizeof(Label));
    asm_align(&e->as, sizeof(uint64_t));
    for (e->trace = 0; e->trace < unit->trace_count; e->trace++) {
        const Trace *trace = &unit->traces[e->trace];
        Label *label = &e->labels[e->trace];
        if (trace->block) entries[entry_count++] = emit_entry(e, trace, label);
        if (trace->block && countdown && e->trace == 0) emit_countdown(e, trace->block, countdown);
        emit_trace(e, trace, label);
        unit->ir.count = node_count;
    }
    asm_switch(&e->as, STREAM_MAIN);
    return entry_count;
}
