#include "exec/jit/builder.h"

void builder_start(TraceBuilder *builder, JitUnit *unit) {
    memset(builder, 0, offsetof(TraceBuilder, slots));
    builder->unit = unit;
    builder->fallback = NO_TRACE;
    builder->ir = &unit->ir;
    builder->first_check = unit->check_count;
    builder->first_waiting_hook = unit->hook_count;
    unit->ir.start = (Ref)unit->ir.count;
    builder->shadows.cleared_count = builder->shadows.range_count = 0;
    builder_forget_shadows(builder);
}

void builder_forget_shadows(TraceBuilder *builder) {
    builder->shadows.passed_count = 0;
    if (builder->unit->target.inspector) memset(builder->shadows.slots, 0, sizeof builder->shadows.slots);
}

static Ref know(TraceBuilder *builder, unsigned slot, Ref value) {
    builder->known |= slot_bit(slot);
    return builder->slots[slot] = value;
}

static Ref read_slot(TraceBuilder *builder, IrOp op, unsigned slot) {
    Ref value = ir_append(builder->ir, (Node){op, .aux = (uint8_t)slot});
    if (reg_is_predicate(slot)) builder->ir->nodes[value].bits = UINT8_MAX;
    return know(builder, slot, value);
}

Ref builder_get(TraceBuilder *builder, unsigned slot) {
    if (builder->known & slot_bit(slot)) return builder->slots[slot];
    if ((slot == REG_FRAMEKEY || slot == REG_FRAMELIMIT) && builder->unit->target.has_plain_frames)
        return ir_constant(builder->ir, 0);
    return read_slot(builder, IR_GET, slot);
}

// Setting a slot to nothing ends its value's life.
static void assign(TraceBuilder *builder, unsigned slot, Ref value) {
    builder->slots[slot] = value;
    if (builder->restart)
        builder->deferred |= slot_bit(slot);
    else
        ir_append(builder->ir, (Node){IR_SET, .aux = (uint8_t)slot, .a = value});
}

void builder_set(TraceBuilder *builder, unsigned slot, Ref value) {
    if (builder->known & slot_bit(slot) && builder->slots[slot] == value) return;
    assign(builder, slot, know(builder, slot, value));
    builder->written |= slot_bit(slot);
}

void builder_reload(TraceBuilder *builder, unsigned slot) {
    read_slot(builder, IR_RELOAD, slot);
    builder->written |= slot_bit(slot);
}

void builder_end_packet(TraceBuilder *builder) {
    FOR_EACH_SLOT(slot, builder->known & TEMPORARY_SLOTS) assign(builder, slot, 0);
    builder->known &= ~TEMPORARY_SLOTS;
}

void builder_defer(TraceBuilder *builder, int16_t fallback) {
    builder->restart = builder->op, builder->restart_cost = builder->cost;
    builder->fallback = fallback;
}

void builder_commit(TraceBuilder *builder) {
    builder->restart = NULL;
    builder->fallback = NO_TRACE;
    FOR_EACH_SLOT(slot, builder->deferred) assign(builder, slot, builder->slots[slot]);
    builder->deferred = 0;
}

uint16_t builder_add_edge(TraceBuilder *builder, UnitEdge edge) {
    builder->unit->edges[builder->unit->edge_count] = edge;
    return (uint16_t)builder->unit->edge_count++;
}

UnitEdge builder_edge_to_interpreter(const TraceBuilder *builder, EdgeWay way) {
    if (builder->fallback != NO_TRACE) return (UnitEdge){WAY_TO_TRACE, .trace = builder->fallback};
    return (UnitEdge){way, .is_mid_packet = true, .trace = NO_TRACE,
                      .cost = builder->restart ? builder->restart_cost : builder->cost,
                      .op = builder->restart ?: builder->op};
}

static void add_exit(TraceBuilder *builder, Condition condition, UnitEdge edge) {
    ir_append(builder->ir,
              (Node){IR_EXIT, .aux = condition.negated, .a = condition.compare, .k = builder_add_edge(builder, edge)});
    if (condition.compare) builder->ir->nodes[condition.compare].truth = condition.negated ? 1 : -1;
}

static bool never_holds(Condition condition) { return !condition.compare && condition.negated; }

void builder_bail_out_if(TraceBuilder *builder, Condition condition, bool is_guess) {
    UnitEdge edge = builder_edge_to_interpreter(builder, WAY_BAIL_OUT);
    edge.may_move_up = is_guess;
    if (!never_holds(condition)) add_exit(builder, condition, edge);
}

void builder_leave_if(TraceBuilder *builder, Condition condition, EdgeWay way) {
    if (!never_holds(condition)) add_exit(builder, condition, builder_edge_to_interpreter(builder, way));
}

void builder_guess(TraceBuilder *builder, unsigned slot, uint32_t value) {
    Ir *ir = builder->ir;
    Ref guess = ir_constant(ir, value), actual = builder_get(builder, slot);
    builder_bail_out_if(builder, opposite(ir_condition(ir, ir_binary(ir, IR_EQUAL, false, actual, guess))), true);
    know(builder, slot, guess);
}

void builder_branch(TraceBuilder *builder, Condition condition, UnitEdge edge) {
    const Ir *ir = builder->ir;
    SlotSet settled = 0;
    if (never_holds(condition)) return;
    FOR_EACH_SLOT(slot, condition.compare ? builder->written & builder->known : 0) {
        Ref value = ir_given(ir, condition, builder->slots[slot]);
        if (value == builder->slots[slot]) continue;
        settled |= slot_bit(slot);
        if (edge.override_count == MAX_OVERRIDES || (slot_is_temporary(slot) && !edge.is_mid_packet)) continue;
        edge.override_slots[edge.override_count] = (uint8_t)slot;
        edge.overrides[edge.override_count++] = value;
    }
    if (edge.target) edge.target = ir_given(ir, condition, edge.target);
    add_exit(builder, condition, edge);
    builder->branches++;
    FOR_EACH_SLOT(slot, settled) builder_set(builder, slot, ir_given(ir, opposite(condition), builder->slots[slot]));
}

void builder_assume(TraceBuilder *builder, Condition condition) {
    builder_bail_out_if(builder, opposite(condition), false);
    FOR_EACH_SLOT(slot, condition.compare ? builder->written & builder->known : 0)
        builder_set(builder, slot, ir_given(builder->ir, condition, builder->slots[slot]));
}
