#include "exec/jit/x86/registers.h"

static Lifetime *life_of(Emitter *e, Ref ref) { return &e->lifetimes.of[ref]; }

static void release(Emitter *e, int reg) {
    e->locations[e->owners[reg]].reg = NO_REGISTER;
    e->taken &= ~REGISTER_BIT(reg);
}

static int give(Emitter *e, int reg, Ref ref) {
    if (e->taken & REGISTER_BIT(reg)) release(e, reg); // NOLINT(clang-analyzer-core.BitwiseShift): one is always found
    if (e->locations[ref].reg != NO_REGISTER) release(e, e->locations[ref].reg);
    e->owners[reg] = ref;
    e->locations[ref].reg = (int8_t)reg;
    e->taken |= REGISTER_BIT(reg);
    e->locked |= REGISTER_BIT(reg);
    return reg;
}

static void hold(Emitter *e, unsigned slot, Ref value, Ref seen_until) {
    e->known |= slot_bit(slot);
    e->slots[slot] = value;
    e->seen_until[slot] = seen_until;
}

static void place_slot(Emitter *e, int reg, unsigned slot, bool is_dirty) {
    if (!(e->known & slot_bit(slot))) {
        Ref added = ir_append(&e->unit->ir, (Node){IR_GET, .aux = (uint8_t)slot});
        *life_of(e, added) = (Lifetime){0};
        e->locations[added] = (Location){NO_REGISTER, (uint8_t)slot, 0};
        e->slots[slot] = added;
    }
    Ref value = e->slots[slot];
    Lifetime *life = life_of(e, value);
    hold(e, slot, value, e->lifetimes.seen_until[slot]);
    if (life->expiry < e->seen_until[slot]) life->expiry = e->seen_until[slot];
    life->slot = (uint8_t)slot;
    give(e, reg, value);
    if (is_dirty) e->dirty |= slot_bit(slot), e->locations[value].home = NO_SLOT;
}

void registers_start(Emitter *e, const Placement *placement, Ref first, Ref end) {
    SlotSet placed = 0;
    FOR_EACH_BIT(reg, placement->used) placed |= slot_bit(placement->slots[reg]);
    find_lifetimes(&e->lifetimes, e->unit, first, end, placed);
    e->known = e->dirty = 0;
    e->taken = e->spill_count = e->flags = 0;
    e->position = first;
    e->last_position = end - 1;
    for (Ref at = first; at < end; at++) {
        const Node *node = node_at(e, at);
        e->locations[at] = (Location){NO_REGISTER, node->op == IR_GET ? node->aux : NO_SLOT, 0};
        if (node->op != IR_GET) continue;
        hold(e, node->aux, at, 0);
        if (life_of(e, at)->slot == NO_SLOT) life_of(e, at)->slot = node->aux;
    }
    FOR_EACH_BIT(reg, placement->used) place_slot(e, (int)reg, placement->slots[reg], placement->dirty >> reg & 1);
    e->locked = 0;
}

void registers_advance(Emitter *e, Ref position) {
    Ref inputs[MAX_INPUTS];
    e->position = position;
    e->locked = 0;
    if (node_at(e, position)->op == IR_SET) return;
    for (unsigned i = node_inputs(e->unit, node_at(e, position), inputs); i--;) {
        Lifetime *life = life_of(e, inputs[i]);
        life->next_use = e->lifetimes.uses[life->next_use].next;
        if (register_of(e, inputs[i]) != NO_REGISTER) e->locked |= REGISTER_BIT(register_of(e, inputs[i]));
    }
}

// Storing.

ConditionCode emit_comparison(Emitter *e, const Node *compare, Rm a, Ref b) {
    Assembler *as = &e->as;
    uint64_t k = node_at(e, b)->k;
    bool is_immediate = is_constant(e, b) && fits_imm32(compare->wide, k), is_swapped = is_constant(e, compare->a);
    if (compare->op == IR_DISJOINT && is_immediate) {
        asm_op(as, k <= UINT8_MAX ? X86_TEST_IMM_BYTE : X86_UNARY, compare->wide && k > UINT8_MAX, UNARY_TEST, a,
               k <= UINT8_MAX ? 1 : 4);
        asm_bytes(as, k, k <= UINT8_MAX ? 1 : 4);
    } else if (is_immediate && (k || a.is_memory)) {
        asm_alu_imm(as, ALU_CMP, compare->wide, a, (int32_t)k);
    } else if (is_immediate || compare->op == IR_DISJOINT) {
        asm_op(as, X86_TEST, compare->wide, a.base, is_immediate ? a : place_of(e, b), 0);
    } else {
        asm_alu(as, ALU_CMP, compare->wide, a.base, place_of(e, b));
    }
    if (compare->op == IR_LESS) return is_swapped ? CC_GREATER : CC_LESS;
    return compare->op == IR_BELOW ? (is_swapped ? CC_ABOVE : CC_BELOW) : CC_EQUAL;
}

// With nothing but the scratch register, wherever its operands are.
static ConditionCode compare_in_place(Emitter *e, const Node *compare) {
    bool is_swapped = is_constant(e, compare->a);
    Ref a = is_swapped ? compare->b : compare->a, b = is_swapped ? compare->a : compare->b;
    Location kept = e->locations[b];
    if (!is_constant(e, b) && (is_xmm(kept.reg) || (kept.reg == NO_REGISTER && compare->wide != is_wide(e, b)))) {
        load_value(e, SCRATCH, b);
        asm_store(&e->as, true, rm_data(e->native->spills), SCRATCH);
        e->locations[b] = (Location){NO_REGISTER, NO_SLOT, 0};
    }
    if (is_constant(e, b)) e->locations[b].reg = NO_REGISTER;
    load_value(e, SCRATCH, a);
    ConditionCode holds = emit_comparison(e, compare, rm_register(SCRATCH), b);
    e->locations[b] = kept;
    return holds;
}

static void make_sunk_value(Emitter *e, const Node *node) {
    if (node->op == IR_SELECT) {
        ConditionCode holds = compare_in_place(e, node_at(e, node->a));
        asm_constant(&e->as, SCRATCH, node_at(e, node->c)->k);
        asm_op(&e->as, X86_CMOV | holds, false, SCRATCH, asm_pooled(&e->as, node_at(e, node->b)->k), 0);
        return;
    }
    load_value(e, SCRATCH, node->a);
    if (node->op == IR_ADD) asm_alu_imm(&e->as, ALU_ADD, false, rm_register(SCRATCH), (int32_t)node_at(e, node->b)->k);
    if (node->op == IR_SHR) asm_shift(&e->as, SHIFT_RIGHT, true, SCRATCH, 32);
}

void store_value(Emitter *e, unsigned slot, Ref value) {
    int reg = register_of(e, value);
    if (is_constant(e, value)) {
        asm_op(&e->as, X86_STORE_IMM, false, 0, home_of(slot), 4);
        asm_bytes(&e->as, node_at(e, value)->k, 4);
        return;
    }
    if (life_of(e, value)->is_sunk)
        make_sunk_value(e, node_at(e, value));
    else if (reg == NO_REGISTER)
        load_value(e, SCRATCH, value);
    asm_store(&e->as, false, home_of(slot), reg == NO_REGISTER ? SCRATCH : reg);
}

static void write_back(Emitter *e, unsigned slot) {
    Ref value = e->slots[slot];
    store_value(e, slot, value);
    e->dirty &= ~slot_bit(slot);
    if (e->locations[value].home == NO_SLOT && !life_of(e, value)->is_sunk) e->locations[value].home = (uint8_t)slot;
}

static void spill(Emitter *e, Ref value, int from) {
    e->locations[value].spill = ++e->spill_count;
    e->native->spill_count++;
    asm_store(&e->as, is_wide(e, value), rm_data(&e->native->spills[e->spill_count]), from);
}

static void evict(Emitter *e, int reg) {
    Ref value = e->owners[reg];
    const Location *location = &e->locations[value];
    if (life_of(e, value)->expiry >= e->position && !is_constant(e, value)) {
        FOR_EACH_SLOT(slot, e->dirty)
            if (e->slots[slot] == value && e->seen_until[slot] >= e->position) write_back(e, slot);
        if (location->home == NO_SLOT && !location->spill) spill(e, value, reg);
    }
    release(e, reg);
}

// Choosing.

// The highest goes first: one that no node uses and that costs nothing to drop, down to the one that is used next.
static unsigned eviction_rank(Emitter *e, Ref value) {
    enum { WANTED = 1 << 16, SOON_DEAD = 2 << 16, FREE = 3 << 16 };
    const Lifetime *life = life_of(e, value);
    bool is_held = life->slot != NO_SLOT && e->known & slot_bit(life->slot) && e->slots[life->slot] == value;
    bool is_stored = e->locations[value].home != NO_SLOT || e->locations[value].spill || is_constant(e, value);
    if (life->next_use) {
        unsigned distance = e->lifetimes.uses[life->next_use].position - e->position;
        return is_stored ? distance + distance / 2 : distance;
    }
    if (life->expiry < e->last_position) return is_stored ? FREE + 1 : SOON_DEAD + life->expiry;
    return is_held && e->wanted & slot_bit(life->slot) ? WANTED + is_stored : FREE + is_stored;
}

static int goal_register(Emitter *e, Ref ref, uint32_t among) {
    unsigned slot = life_of(e, ref)->slot;
    FOR_EACH_BIT(reg, slot == NO_SLOT ? 0 : e->goal->used & among)
        if (e->goal->slots[reg] == slot) return (int)reg;
    return NO_REGISTER;
}

// Among those that are not locked, or that die before `from`.
static int choose_register(Emitter *e, uint32_t file, Ref ref, Ref from) {
    file &= ~reserved_registers(e);
    uint32_t free = file & ~e->taken;
    FOR_EACH_BIT(reg, file & e->taken)
        if (life_of(e, e->owners[reg])->expiry < from) free |= REGISTER_BIT(reg);
    int chosen = goal_register(e, ref, free);
    if (chosen != NO_REGISTER) return chosen;
    if (free) return __builtin_ctz(free & ~e->goal->used ?: free);
    unsigned best = 0;
    FOR_EACH_BIT(reg, file & ~e->locked) {
        unsigned rank = eviction_rank(e, e->owners[reg]);
        if (rank >= best) best = rank, chosen = (int)reg;
    }
    evict(e, chosen);
    return chosen;
}

static int bring_to(Emitter *e, uint32_t file, Ref ref) {
    int reg = register_of(e, ref);
    if (reg != NO_REGISTER && file & REGISTER_BIT(reg)) return reg;
    reg = choose_register(e, file, ref, e->position);
    load_value(e, reg, ref);
    return give(e, reg, ref);
}

int in_register(Emitter *e, Ref ref) { return bring_to(e, GENERAL_REGISTERS, ref); }

// Memory will do for its last use.
static bool may_stay_in_memory(Emitter *e, Ref ref, bool wide) {
    const Lifetime *life = life_of(e, ref);
    bool is_wanted =
        life->slot != NO_SLOT && life->expiry >= e->last_position && goal_register(e, ref, UINT32_MAX) != NO_REGISTER;
    return register_of(e, ref) == NO_REGISTER &&
           (is_constant(e, ref) || (!life->next_use && !is_wanted && (!wide || is_wide(e, ref))));
}

Rm as_operand(Emitter *e, Ref ref, bool wide) {
    return may_stay_in_memory(e, ref, wide) ? place_of(e, ref) : rm_register(in_register(e, ref));
}

int in_float_register(Emitter *e, Ref ref, bool wide) {
    enum { CLEAR_UPPER_LANES = 0xe };
    int reg = bring_to(e, FLOAT_REGISTERS, ref);
    if (wide && !is_wide(e, ref)) { // arithmetic on singles leaves anything above them
        asm_vex(&e->as, VEX_INSERTPS, false, reg, reg, rm_register(reg), 1);
        asm_bytes(&e->as, CLEAR_UPPER_LANES, 1);
    }
    return reg;
}

Rm as_float_operand(Emitter *e, Ref ref, bool wide) {
    return may_stay_in_memory(e, ref, wide) ? place_of(e, ref) : rm_register(in_float_register(e, ref, wide));
}

bool is_dying(const Emitter *e, Ref ref) {
    return register_of(e, ref) != NO_REGISTER && e->lifetimes.of[ref].expiry <= e->position;
}

int result_register(Emitter *e, uint32_t file) {
    return give(e, choose_register(e, file, e->position, e->position + 1), e->position);
}

int result_from(Emitter *e, uint32_t file, Ref ref) {
    int reg = register_of(e, ref);
    if (!is_dying(e, ref) || !(file & REGISTER_BIT(reg))) {
        reg = choose_register(e, file, e->position, e->position);
        load_value(e, reg, ref);
    }
    return give(e, reg, e->position);
}

// Slots.

// Whether the slot holds the only copy of a value that is needed after this node. It will no longer count as one.
static bool loses_value(Emitter *e, unsigned slot) {
    Ref old = e->slots[slot];
    if (!(e->known & slot_bit(slot)) || e->locations[old].home != slot) return false;
    e->locations[old].home = NO_SLOT;
    return life_of(e, old)->expiry > e->position && !is_constant(e, old) && register_of(e, old) == NO_REGISTER &&
           !e->locations[old].spill;
}

void set_slot(Emitter *e, unsigned slot, Ref value) {
    Ref seen_until = life_of(e, e->position)->seen_until, old = e->known & slot_bit(slot) ? e->slots[slot] : 0;
    if (!seen_until || !value) return;
    if (value != old) {
        if (loses_value(e, slot)) {
            int reg =
                choose_register(e, life_of(e, old)->is_float ? FLOAT_REGISTERS : GENERAL_REGISTERS, old, e->position);
            asm_move(&e->as, false, give(e, reg, old), home_of(slot));
        }
        e->dirty |= slot_bit(slot);
    }
    hold(e, slot, value, seen_until);
}

void reload_slot(Emitter *e, unsigned slot) {
    hold(e, slot, e->position, life_of(e, e->position)->seen_until);
    e->dirty &= ~slot_bit(slot);
    e->locations[e->position].home = (uint8_t)slot;
}

void prepare_for_call(Emitter *e, const Call *call) {
    FOR_EACH_SLOT(slot, e->dirty & (call->reads | call->writes))
        if (e->seen_until[slot] >= e->position) write_back(e, slot);
    e->position++; // so that what only the call needed counts as dead
    FOR_EACH_BIT(reg, e->taken & ~PRESERVED_REGISTERS) evict(e, (int)reg);
    e->position--;
    FOR_EACH_SLOT(slot, call->writes) {
        if (!loses_value(e, slot)) continue;
        asm_move(&e->as, false, SCRATCH, home_of(slot));
        spill(e, e->slots[slot], SCRATCH);
    }
}

void prepare_for_stretch(Emitter *e) {
    FOR_EACH_BIT(reg, e->taken & FLOAT_REGISTERS) evict(e, (int)reg);
}
