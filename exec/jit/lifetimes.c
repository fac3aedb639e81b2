#include "exec/jit/lifetimes.h"

static void keep_until(Lifetime *life, Ref position) {
    if (life->expiry < position) life->expiry = position;
}

static bool is_cheap(const Ir *ir, const Node *node) {
    bool has_constant = ir_is_constant(ir, node->b);
    switch (node->op) {
    case IR_LOW: return true;
    case IR_ADD: return has_constant && !node->wide;
    case IR_SHR: return has_constant && node->wide && ir->nodes[node->b].k == 32;
    case IR_SELECT: return has_constant && ir_is_constant(ir, node->c) && ir->nodes[node->a].op != IR_FLOAT_COMPARE;
    default: return false;
    }
}

static void note_inputs(Lifetimes *lifetimes, const JitUnit *unit, Ref at) {
    const Node *node = &unit->ir.nodes[at];
    const Lifetime *own = &lifetimes->of[at];
    bool takes_floats = ir_takes_floats(node) || unit->ir.nodes[node->a].op == IR_FLOAT_COMPARE;
    Ref inputs[MAX_INPUTS];
    for (unsigned i = node_inputs(unit, node, inputs); i--;) {
        Lifetime *life = &lifetimes->of[inputs[i]];
        life->is_operand = true;
        keep_until(life, own->is_sunk ? own->expiry : at);
        if (own->is_sunk) continue;
        life->is_float = takes_floats;
        lifetimes->uses[++lifetimes->use_count].position = at;
        lifetimes->uses[lifetimes->use_count].next = life->next_use;
        life->next_use = lifetimes->use_count;
    }
}

static SlotSet slots_seen_by(const JitUnit *unit, const Node *node) {
    if (node->op == IR_CALL) return unit->calls[node->k].reads | unit->calls[node->k].writes;
    const UnitEdge *edge = node_edge(unit, node);
    SlotSet seen = !edge ? 0 : edge->is_mid_packet ? ~(SlotSet)0 : ~TEMPORARY_SLOTS;
    for (unsigned i = 0; edge && i < edge->override_count; i++) seen &= ~slot_bit(edge->override_slots[i]);
    return seen;
}

void find_lifetimes(Lifetimes *lifetimes, const JitUnit *unit, Ref first, Ref end, SlotSet placed) {
    const Ir *ir = &unit->ir;
    SlotSet unseen = placed; // since they were next set
    for (Ref at = first; at < end; at++) {
        lifetimes->of[at] = (Lifetime){.slot = NO_SLOT};
        if (ir->nodes[at].op == IR_SET || ir->nodes[at].op == IR_RELOAD) unseen |= slot_bit(ir->nodes[at].aux);
    }
    bool runs_on = ir->nodes[end - 1].op != IR_EXIT || ir->nodes[end - 1].a;
    FOR_EACH_SLOT(slot, unseen) lifetimes->seen_until[slot] = runs_on ? end : 0;
    if (runs_on) unseen = 0;
    lifetimes->use_count = 0;
    for (Ref at = end; at-- > first;) {
        const Node *node = &ir->nodes[at];
        Lifetime *life = &lifetimes->of[at];
        if (node->op == IR_SET || node->op == IR_RELOAD) {
            Lifetime *value = &lifetimes->of[node->op == IR_SET ? node->a : at];
            life->seen_until = lifetimes->seen_until[node->aux];
            lifetimes->seen_until[node->aux] = 0;
            unseen |= slot_bit(node->aux);
            if (life->seen_until && (value->slot == NO_SLOT || !slot_is_temporary(node->aux))) value->slot = node->aux;
            keep_until(value, life->seen_until);
            continue;
        }
        if (!life->expiry && !ir_has_effect(node)) continue;
        SlotSet seen = node->op >= IR_CHECK ? unseen & slots_seen_by(unit, node) : 0;
        FOR_EACH_SLOT(slot, seen) lifetimes->seen_until[slot] = at;
        unseen &= ~seen;
        life->is_sunk = !life->is_operand && life->expiry < end - 1 && is_cheap(ir, node);
        note_inputs(lifetimes, unit, at);
    }
}
