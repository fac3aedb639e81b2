#include "exec/jit/unroll.h"

enum { MAX_COPIES = 8, MAX_INSTRUCTIONS = 1536, MAX_WORK_PER_STORE = 6 };

// The stretch that holds all of an iteration, or NULL.
static const Stretch *only_stretch(const JitUnit *unit, const Trace *trace) {
    const Stretch *stretch = NULL;
    for (const Node *node = &unit->ir.nodes[trace->first]; node < &unit->ir.nodes[trace->end]; node++) {
        bool branches = node->op == IR_EXIT && unit->edges[node->k].way < WAY_BAIL_OUT;
        if (node->op == IR_CALL || (node->op >= IR_FLOAT_ADD && node->op <= IR_STORE) ||
            (stretch ? node->op == IR_VECTORS : branches))
            return NULL;
        if (node->op == IR_VECTORS) stretch = &unit->vectors.stretches[node->k];
    }
    return stretch;
}

unsigned copies_to_unroll(const JitUnit *unit, const Trace *plain, const Segment *last) {
    const Stretch *stretch = only_stretch(unit, plain);
    const UnitEdge *back = node_edge(unit, &unit->ir.nodes[plain->end - 1]);
    if (!stretch || back->way != WAY_TO_TRACE || plain->op->bailouts >= BAILOUTS_TO_DOUBT) return 0;
    unsigned instructions = 0, stores = 0;
    for (const PartNode *node = &unit->vectors.nodes[stretch->first];
         node < &unit->vectors.nodes[stretch->first + stretch->count]; node++)
        instructions += operand_count(node->op) > 0, stores += node->op == V_STORE && node->base == BASE_REGISTERS;
    if (instructions > MAX_WORK_PER_STORE * stores) return 0;
    // Iterations that are left over run one at a time.
    uint64_t ends = last->next.count ?: 1, iterations = (last->taken.count + ends + ends / 2) / ends,
             least = iterations;
    unsigned best = 0;
    for (unsigned copies = 2; copies <= MAX_COPIES && copies * instructions <= MAX_INSTRUCTIONS &&
                              copies * fuel_packets(back->cost) <= TRACE_MAX_PACKETS;
         copies++)
        if (iterations / copies + iterations % copies < least)
            least = iterations / copies + iterations % copies, best = copies;
    return best;
}
