#include "exec/jit/loops.h"

#include "exec/jit/vector/hoist.h"

enum { MAX_HOISTED_NODES = 160, MAX_DEPTH = 5 };

static void find_loops(JitUnit *unit) {
    for (unsigned from = 0; from < unit->trace_count; from++) {
        for (Ref at = unit->traces[from].first; at < unit->traces[from].end; at++) {
            const UnitEdge *edge = node_edge(unit, &unit->ir.nodes[at]);
            if (!edge || edge->way != WAY_TO_TRACE) continue;
            unit->traces[edge->trace].has_predecessor = true;
            if (edge->trace > (int)from) continue;
            unit->traces[edge->trace].loop_end = (int16_t)from;
            unit->traces[edge->trace].loop_weight += edge->count;
        }
    }
}

// Hoisting. Checks and guesses move, and the work that the host needs for a vector instruction's steady operands. The
// guest's compiler has moved the rest.

static bool is_invariant(const JitUnit *unit, const Trace *trace, Ref ref, unsigned depth) {
    const Node *node = &unit->ir.nodes[ref];
    if (!ref || node->op == IR_CONSTANT) return true;
    if (node->op == IR_GET) return !(trace->writes & slot_bit(node->aux));
    return node->op <= IR_DISJOINT && depth < MAX_DEPTH && is_invariant(unit, trace, node->a, depth + 1) &&
           is_invariant(unit, trace, node->b, depth + 1) && is_invariant(unit, trace, node->c, depth + 1);
}

static Ref copy_node(Ir *ir, const Trace *trace, Ref ref) {
    Node node = ir->nodes[ref];
    if (!ref) return 0;
    for (Ref at = trace->prologue; node.op == IR_GET && at < ir->count; at++)
        if (ir->nodes[at].op == IR_GET && ir->nodes[at].aux == node.aux) return at;
    node.a = copy_node(ir, trace, node.a), node.b = copy_node(ir, trace, node.b), node.c = copy_node(ir, trace, node.c);
    return ir_append(ir, node);
}

static VectorSlots steady_registers(const JitUnit *unit, const Trace *trace) {
    VectorSlots written = 0;
    for (const Node *node = &unit->ir.nodes[trace->first]; node < &unit->ir.nodes[trace->end]; node++) {
        if (node->op == IR_CALL) return 0;
        if (node->op == IR_VECTORS) written |= written_registers(&unit->vectors, &unit->vectors.stretches[node->k]);
    }
    return ~written;
}

static void hoist_stretches(JitUnit *unit, const Trace *trace) {
    Ir *ir = &unit->ir;
    Invariants invariants = {.registers = steady_registers(unit, trace)};
    unsigned argument_count = 0;
    for (Ref at = trace->first; at < trace->end; at++) {
        Node *node = &ir->nodes[at];
        if (node->op == IR_ARGUMENT) {
            unsigned index = argument_count++;
            if (!index) invariants.first_argument = (int32_t)node->k;
            if (ir->count - trace->prologue >= MAX_HOISTED_NODES || !is_invariant(unit, trace, node->a, 0)) continue;
            invariants.arguments[index / 64] |= 1ULL << index % 64;
            copy_node(ir, trace, at);
            *node = (Node){.op = IR_NOTHING};
        } else if (node->op == IR_VECTORS) {
            VectorCode *code = &unit->vectors;
            if (hoist_vectors(code, &code->stretches[node->k], unit->target.part_bytes, &invariants))
                ir_append(ir, (Node){IR_VECTORS, .k = code->stretch_count - 1});
            invariants = (Invariants){.registers = invariants.registers};
            argument_count = 0;
        }
    }
}

static void hoist(JitUnit *unit, unsigned index) {
    Trace *trace = &unit->traces[index];
    Ir *ir = &unit->ir;
    const UnitEdge *last = node_edge(unit, &ir->nodes[trace->end - 1]);
    if (!last || last->way != WAY_TO_TRACE || last->trace != (int)index || trace->op->bailouts >= BAILOUTS_TO_DOUBT)
        return;
    if (ir->count + 32 * MAX_HOISTED_NODES > IR_MAX_NODES) return;
    trace->prologue = (Ref)ir->count;
    for (Ref at = trace->first; at < trace->end && ir->count - trace->prologue < MAX_HOISTED_NODES; at++) {
        Node *node = &ir->nodes[at];
        UnitEdge *edge = (UnitEdge *)node_edge(unit, node);
        if (!edge || !(node->op == IR_CHECK || edge->may_move_up) || !node->a || !is_invariant(unit, trace, node->a, 0))
            continue;
        if (edge->op) edge->op = trace->op;
        edge->cost = 0;
        copy_node(ir, trace, at);
        *node = (Node){.op = IR_NOTHING};
    }
    hoist_stretches(unit, trace);
    trace->prologue_end = (Ref)ir->count;
}

// Which registers are needed.

static void find_reads(JitUnit *unit, Trace *trace) {
    enum { UNUSED, USED, USED_AS_FLOAT };
    uint8_t uses[IR_MAX_NODES];
    memset(uses + trace->first, UNUSED, trace->end - trace->first);
    for (Ref at = trace->end; at-- > trace->first;) {
        const Node *node = &unit->ir.nodes[at];
        if (!uses[at] && !ir_has_effect(node)) continue;
        if (node->op == IR_EXIT && unit->edges[node->k].may_move_up) continue; // a guess can be tested in memory
        trace->calls_handlers |= node->op == IR_CALL;
        trace->has_vectors |= node->op == IR_VECTORS;
        if (node->op == IR_GET) trace->reads |= slot_bit(node->aux);
        if (node->op == IR_GET && uses[at] == USED_AS_FLOAT) trace->float_reads |= slot_bit(node->aux);
        const Node *first = &unit->ir.nodes[node->a];
        if (node->op == IR_SET && first->op == IR_GET && first->aux == node->aux) continue;
        Ref inputs[MAX_INPUTS];
        uint8_t use = ir_takes_floats(node) || first->op == IR_FLOAT_COMPARE ? USED_AS_FLOAT : USED;
        for (unsigned i = node_inputs(unit, node, inputs); i--;) uses[inputs[i]] = use;
    }
    trace->reads &= ~TEMPORARY_SLOTS;
    trace->live = trace->reads;
}

// Only a hint, so two rounds will do.
static void find_live(JitUnit *unit) {
    for (unsigned round = 0; round < 2; round++) {
        for (Trace *trace = unit->traces + unit->trace_count; trace-- > unit->traces;) {
            SlotSet written = 0;
            for (const Node *node = &unit->ir.nodes[trace->first]; node < &unit->ir.nodes[trace->end]; node++) {
                if (node->op == IR_SET || node->op == IR_RELOAD) written |= slot_bit(node->aux);
                const UnitEdge *edge = node_edge(unit, node);
                if (edge && edge->way == WAY_TO_TRACE) trace->live |= unit->traces[edge->trace].live & ~written;
            }
        }
    }
}

void analyse_loops(JitUnit *unit) {
    find_loops(unit);
    for (unsigned i = 0; i < unit->trace_count; i++) {
        hoist(unit, i);
        find_reads(unit, &unit->traces[i]);
    }
    find_live(unit);
}
