#include "exec/jit/x86/edges.h"

#include "exec/jit/x86/hooks.h"
#include "exec/jit/x86/placement.h"
#include "exec/jit/x86/registers.h"
#include "exec/profile/edge_counters.h"

// Registers.

// sources[to] is a register for each bit of `pending`.
static void move_at_once(Assembler *as, int8_t sources[MAX_HOST_REGISTERS], uint32_t pending) {
    while (pending) {
        uint32_t read = 0;
        FOR_EACH_BIT(to, pending) read |= REGISTER_BIT(sources[to]);
        FOR_EACH_BIT(to, pending & ~read) asm_move(as, false, (int)to, rm_register(sources[to]));
        if (pending & ~read) {
            pending &= read;
            continue;
        }
        int to = __builtin_ctz(pending), from = sources[to],
            moved_to = is_xmm(to) || is_xmm(from) ? FLOAT_SCRATCH : from;
        if (moved_to == FLOAT_SCRATCH) {
            asm_move(as, false, FLOAT_SCRATCH, rm_register(to));
        } else {
            asm_op(as, X86_XCHG, false, to, rm_register(from), 0);
            pending &= ~REGISTER_BIT(to);
        }
        FOR_EACH_BIT(other, pending) {
            if (sources[other] == to) sources[other] = (int8_t)moved_to;
            if (sources[other] == (int)other) pending &= ~REGISTER_BIT(other);
        }
    }
}

// Overrides go last, since other values may lie in their slots.
static void store_slots(Emitter *e, const UnitEdge *edge, SlotSet slots) {
    SlotSet overridden = 0;
    for (unsigned i = 0; i < edge->override_count; i++) overridden |= slot_bit(edge->override_slots[i]);
    FOR_EACH_SLOT(slot, slots & ~overridden) store_value(e, slot, e->slots[slot]);
    FOR_EACH_SLOT(slot, slots & overridden) store_value(e, slot, value_on_edge(e, edge, slot));
}

void conform(Emitter *e, const UnitEdge *edge, const Placement *placement) {
    SlotSet to_store = dirty_on_edge(e, edge);
    int8_t sources[MAX_HOST_REGISTERS];
    uint32_t moves = 0, loads = 0;
    FOR_EACH_BIT(reg, placement->used) {
        unsigned slot = placement->slots[reg];
        Ref value = value_on_edge(e, edge, slot);
        sources[reg] = (int8_t)(is_constant(e, value) ? NO_REGISTER : register_of(e, value));
        if (sources[reg] == NO_REGISTER) loads |= REGISTER_BIT(reg);
        if (sources[reg] != NO_REGISTER && sources[reg] != (int)reg) moves |= REGISTER_BIT(reg);
        if (placement->dirty >> reg & 1 && (sources[reg] != NO_REGISTER || is_constant(e, value)))
            to_store &= ~slot_bit(slot);
    }
    store_slots(e, edge, to_store);
    if (edge->target) load_value(e, SCRATCH, edge->target);
    move_at_once(&e->as, sources, moves);
    FOR_EACH_BIT(reg, loads) {
        Ref value = value_on_edge(e, edge, placement->slots[reg]);
        if (is_constant(e, value))
            asm_constant(&e->as, (int)reg, node_at(e, value)->k);
        else
            asm_move(&e->as, false, (int)reg, home_of(placement->slots[reg]));
    }
}

void refund(Emitter *e, Fuel fuel) {
    if (fuel) asm_alu(&e->as, ALU_ADD, true, FUEL, asm_pooled(&e->as, (uint64_t)fuel));
}

static Fuel cost_of(const Emitter *e, const UnitEdge *edge) { return e->labels[e->trace].unpaid + edge->cost; }

void load_true_fuel(Emitter *e, HostRegister to, Fuel cost) {
    asm_constant(&e->as, to, (uintptr_t)&e->native->margin);
    asm_move(&e->as, true, to, rm_offset(to, 0));
    asm_alu(&e->as, ALU_ADD, true, to, rm_register(FUEL));
    asm_alu(&e->as, ALU_SUB, true, to, asm_pooled(&e->as, (uint64_t)(e->labels[e->trace].unpaid + cost)));
}

// The flags then say CC_LESS if the fuel has run out.
static void pay(Emitter *e, const UnitEdge *edge) {
    asm_alu(&e->as, ALU_SUB, true, FUEL, asm_pooled(&e->as, (uint64_t)cost_of(e, edge)));
}

// Counting.

static void count_exit(Emitter *e, const UnitEdge *edge) {
    NativeCode *native = e->native;
    if (edge->timed && !edge->target) emit_near_way(e, edge->timed);
    if (edge->op && !edge->op->site)
        edge->op->site = (uint32_t)((uint32_t *)code_memory_allocate(&native->memory, sizeof(uint32_t)) -
                                    (uint32_t *)native->memory.data);
    if (edge->op) asm_op(&e->as, X86_INDIRECT, false, INDIRECT_INC, rm_data(native_counter(native, edge->op)), 0);
    if (!edge->jump || edge->jump->kind != EDGE_JUMP || edge->target) return;
    asm_constant(&e->as, SCRATCH, (uintptr_t)&edge->jump->count);
    asm_op(&e->as, X86_INDIRECT, true, INDIRECT_INC, rm_offset(SCRATCH, 0), 0);
}

static uint32_t count_jump(const Jump *sibling, uint32_t target, Fuel fuel, uint32_t stack_pointer) {
    edge_counters_take(edge_counters_find(sibling, target), fuel, stack_pointer);
    return target;
}

// For a profile that needs to know the target or the time. It keeps the convention and the scratch register.
static void count_by_call(Emitter *e, const UnitEdge *edge) {
    Assembler *as = &e->as;
    FOR_EACH_BIT(reg, convention.used)
        if (!(PRESERVED_REGISTERS >> reg & 1) || convention.slots[reg] == REG_SP)
            asm_store(as, false, home_of(convention.slots[reg]), (int)reg);
    asm_constant(as, RDI, (uintptr_t)edge->jump);
    if (edge->block) asm_constant(as, SCRATCH, edge->block->head.address);
    asm_move(as, false, RSI, rm_register(SCRATCH));
    load_true_fuel(e, RDX, edge->cost);
    asm_move(as, false, RCX, home_of(REG_SP));
    asm_op(as, X86_INDIRECT, false, INDIRECT_CALL, asm_pooled(as, (uintptr_t)count_jump), 0);
    FOR_EACH_BIT(reg, convention.used & ~PRESERVED_REGISTERS)
        asm_move(as, false, (int)reg, home_of(convention.slots[reg]));
}

// Out of the unit.

void aim_link(const Emitter *e, const Link *link, const Block *block) {
    uint8_t *start = e->as.memory->start;
    asm_aim(&e->as, start + link->place, block->entry ?: start + link->when_away);
}

// Links the jump that has just been written.
static void link_to(Emitter *e, Block *block, const uint8_t *when_away) {
    CodeMemory *memory = e->as.memory;
    Link *link = code_memory_allocate(memory, sizeof *link);
    *link = (Link){block->links, (uint32_t)(e->as.at - sizeof(int32_t) - memory->start),
                   (uint32_t)(when_away - memory->start)};
    block->links = link;
    aim_link(e, link, block);
}

static const uint8_t *leave_for(Emitter *e, const Block *block) {
    const uint8_t *code = asm_here(&e->as);
    asm_constant(&e->as, SCRATCH, (uintptr_t)&block->head + NATIVE_HEAD);
    asm_jump(&e->as, CC_ALWAYS, e->native->hand_over);
    return code;
}

static const uint8_t *leave_coldly_for(Emitter *e, const Block *block) {
    Stream before = asm_switch(&e->as, STREAM_COLD);
    const uint8_t *code = leave_for(e, block);
    asm_switch(&e->as, before);
    return code;
}

// A call or a jump, to the address in the scratch register.
static void go_through_cache(Emitter *e, int operation) {
    Assembler *as = &e->as;
    asm_move(as, false, RCX, rm_register(SCRATCH));
    asm_alu_imm(as, ALU_AND, false, rm_register(RCX), 4 * (JUMP_CACHE_ENTRIES - 1));
    asm_op(as, X86_LEA, true, RDX, rm_data((const void *)e->cache->native_jumps), 0);
    asm_op(as, X86_INDIRECT, false, operation, rm_indexed(RDX, RCX, 1, 0), 0);
}

// The host's own call and return let it predict the guest's. Leaving compiled code empties the stack.
static void call_target(Emitter *e, const UnitEdge *edge, bool ends_trace) {
    Assembler *as = &e->as;
    const uint8_t *away = edge->block ? leave_coldly_for(e, edge->block) : e->native->leave;
    asm_jump(as, CC_LESS, away);
    asm_alu(as, ALU_CMP, true, RSP, rm_data((const void *)e->native->stack_limit));
    asm_jump(as, CC_BELOW, away);
    asm_bytes(as, X86_PUSH_IMM | (uint64_t)edge->after->head.address << 8, 5);
    if (edge->block)
        asm_bytes(as, X86_CALL, 5), link_to(e, edge->block, away);
    else
        go_through_cache(e, INDIRECT_CALL);
    if (ends_trace && edge->trace == (int)e->trace + 1 && !e->labels[edge->trace].is_placed) {
        e->labels[edge->trace].follows_call = true;
        return;
    }
    asm_jump(as, CC_ALWAYS, NULL);
    link_to(e, edge->after, e->native->leave);
}

static void return_to_target(Emitter *e) {
    enum { RETURN_AND_POP = 0xc2 };
    Assembler *as = &e->as;
    asm_alu(as, ALU_CMP, false, SCRATCH, rm_offset(RSP, sizeof(void *)));
    uint8_t *elsewhere = asm_jump(as, CC_NOT_EQUAL, NULL);
    asm_bytes(as, RETURN_AND_POP | sizeof(void *) << 8, 3);
    Stream before = asm_switch(as, STREAM_COLD);
    asm_aim(as, elsewhere, asm_here(as));
    go_through_cache(e, INDIRECT_JUMP);
    asm_switch(as, before);
}

static void leave_unit(Emitter *e, const UnitEdge *edge, bool ends_trace) {
    count_exit(e, edge);
    conform(e, edge, &convention);
    if (edge->timed && edge->target) emit_far_way(e, edge->timed);
    if (edge->jump && (edge->jump->kind != EDGE_JUMP || edge->target)) count_by_call(e, edge);
    pay(e, edge);
    if (edge->way == WAY_CALL) {
        call_target(e, edge, ends_trace);
    } else if (edge->block) {
        asm_jump(&e->as, CC_NOT_LESS, NULL);
        link_to(e, edge->block, asm_here(&e->as));
        leave_for(e, edge->block);
    } else {
        asm_jump(&e->as, CC_LESS, e->native->leave);
        if (edge->way == WAY_RETURN)
            return_to_target(e);
        else
            go_through_cache(e, INDIRECT_JUMP);
    }
}

static void hand_over(Emitter *e, const UnitEdge *edge) {
    conform(e, edge, &convention);
    refund(e, -cost_of(e, edge));
    if (edge->way == WAY_FAILED_CALL)
        asm_move(&e->as, true, SCRATCH, in_cpu(offsetof(Cpu, runner.op)));
    else
        asm_constant(&e->as, SCRATCH, (uintptr_t)edge->op + (edge->way == WAY_BAIL_OUT ? NATIVE_BAILED_OUT : 0));
    asm_jump(&e->as, CC_ALWAYS, e->native->hand_over);
}

// Within the unit.

Label *placed_label(Emitter *e, const UnitEdge *edge) {
    Label *label = &e->labels[edge->trace];
    if (label->is_placed) return label;
    label->is_placed = true;
    label->placement = choose_placement(e, edge);
    label->unpaid = e->unit->traces[edge->trace].loop_end == NO_TRACE ? cost_of(e, edge) : 0;
    return label;
}

static void jump_forward(Emitter *e, Label *label, ConditionCode condition) {
    uint8_t *distance = asm_jump(&e->as, condition, NULL);
    memcpy(distance, &(int32_t){label->jumps ? (int32_t)(distance - label->jumps) : 0}, sizeof(int32_t));
    label->jumps = distance;
}

void bind_label(Emitter *e, Label *label) {
    label->code = asm_here(&e->as);
    for (int32_t back; label->jumps; label->jumps = back ? label->jumps - back : NULL) {
        memcpy(&back, label->jumps, sizeof back);
        asm_aim(&e->as, label->jumps, label->code);
    }
}

// Gives the label if a jump to it must follow.
static Label *approach_trace(Emitter *e, const UnitEdge *edge) {
    Label *label = placed_label(e, edge);
    count_exit(e, edge);
    conform(e, edge, &label->placement);
    if (edge->trace > (int)e->trace) {
        unsigned unchecked = e->labels[e->trace].unchecked + fuel_packets(edge->cost);
        if (label->unchecked < unchecked) label->unchecked = unchecked;
        refund(e, label->unpaid - cost_of(e, edge));
        return label;
    }
    pay(e, edge);
    asm_jump(&e->as, CC_NOT_LESS, edge->trace == (int)e->trace ? label->own_loop : label->loop);
    asm_jump(&e->as, CC_ALWAYS, label->out_of_fuel);
    return NULL;
}

const void *emit_cold_edge(Emitter *e, const UnitEdge *edge) {
    Stream before = asm_switch(&e->as, STREAM_COLD);
    const void *code = asm_here(&e->as);
    if (edge->way == WAY_TO_TRACE)
        jump_forward(e, approach_trace(e, edge), CC_ALWAYS);
    else
        hand_over(e, edge);
    asm_switch(&e->as, before);
    return code;
}

void emit_edge(Emitter *e, const UnitEdge *edge, ConditionCode condition) {
    Assembler *as = &e->as;
    if (edge->way >= WAY_BAIL_OUT) {
        if (condition == CC_ALWAYS)
            hand_over(e, edge);
        else
            asm_jump(as, condition, emit_cold_edge(e, edge));
        return;
    }
    bool ends_trace = condition == CC_ALWAYS && e->position == e->last_position; // a prologue may end with a guess
    if (condition != CC_ALWAYS && e->unit->target.counts_exits) { // nothing says which way is hot, so both stay close
        uint8_t *not_taken = asm_jump(as, condition ^ 1, NULL);
        leave_unit(e, edge, false);
        asm_aim(as, not_taken, asm_here(as));
        return;
    }
    if (condition != CC_ALWAYS) asm_switch(as, STREAM_SIDE);
    const uint8_t *start = asm_here(as);
    Label *label = edge->way == WAY_TO_TRACE ? approach_trace(e, edge) : NULL;
    if (edge->way != WAY_TO_TRACE) leave_unit(e, edge, ends_trace);
    bool is_bare = asm_here(as) == start;
    if (label && condition != CC_ALWAYS && !is_bare) jump_forward(e, label, CC_ALWAYS);
    asm_switch(as, STREAM_MAIN);
    if (condition != CC_ALWAYS && !is_bare)
        asm_jump(as, condition, start);
    else if (label && !(ends_trace && edge->trace == (int)e->trace + 1))
        jump_forward(e, label, condition);
}
