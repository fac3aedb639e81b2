#include "exec/jit/vector/instantiate.h"

#include "gen/actions.h"

#ifdef HAVE_TEMPLATES
#include "gen/vector_templates.inc"
#else
static const VectorStep vector_steps[1];
static const uint8_t vector_tables[1][MAX_PART_BYTES];
static const VectorTemplate vector_templates[VECTOR_VARIANTS * HVX_ACTION_COUNT];
#endif

const VectorTemplate *vector_template(const Target *target, const Row *row) {
    unsigned variant =
        vector_variant(target->part_bytes, row->flags & ROW_LANEWISE ? LANEWISE_BYTES : target->vector_bytes);
    const VectorTemplate *template = &vector_templates[variant * HVX_ACTION_COUNT + row->action - SCALAR_ACTION_COUNT];
    bool may_straddle = template->address && !template->is_rounded; // two pages that lie apart on the host
    return template->scalar.is_lowered && (target->is_flat || !may_straddle) ? template : NULL;
}

static Value choose(StretchBuilder *stretch, Condition condition, Value a, Value b) {
    Ir *ir = stretch->builder->ir;
    if (!condition.compare) return condition.negated ? b : a;
    Ref mask = ir_select(ir, (Condition){condition.compare, false}, ir_constant(ir, UINT32_MAX), ir_constant(ir, 0));
    return operate(&stretch->values, V_BLEND, value_of(stretch_splat(stretch, mask, sizeof(uint32_t))),
                   condition.negated ? b : a, condition.negated ? a : b);
}

// What all of an op's steps share.
typedef struct Instance {
    StretchBuilder *stretch;
    const Op *op;
    Condition guard;
    const Ref *scalars;
    VectorAccess access;
} Instance;

static Value take_step(const Instance *instance, const VectorStep *step, const Value *results, unsigned first_part) {
    StretchBuilder *stretch = instance->stretch;
    Values *values = &stretch->values;
    unsigned part = first_part + step->c;
    switch (step->op) {
    case V_CONSTANT: return value_of(dag_constant(&values->dag, vector_tables[step->a]));
    case V_SHUFFLE: return permute(values, results[step->a], results[step->b], vector_tables[step->c]);
    case V_SPLAT: return value_of(stretch_splat(stretch, instance->scalars[step->aux], step->a));
    case V_SELECT:
        return choose(stretch, ir_condition(stretch->builder->ir, instance->scalars[step->aux]), results[step->b],
                      results[step->c]);
    case V_SELDOM: return stretch_seldom(stretch, results[step->a], first_part);
    case V_GET: return value_of(stretch_get(stretch, instance->op->slot[step->aux], part));
    case V_LOAD: return stretch_load(stretch, instance->access, part);
    case V_STORE: stretch_store(stretch, instance->access, part, settle(values, results[step->a])); break;
    case V_SET: {
        unsigned slot = instance->op->slot[step->aux];
        Value old = value_of(instance->guard.compare ? stretch_get(stretch, slot, part) : ZEROS);
        stretch_set(stretch, slot, part, settle(values, choose(stretch, instance->guard, results[step->a], old)));
        break;
    }
    default: return operate(values, step->op, results[step->a], results[step->b], results[step->c]);
    }
    return value_of(ZEROS);
}

// The steps that set operands come last. The pieces of a lanewise op take turns, so that a slice can interleave them.
void instantiate_vectors(StretchBuilder *stretch, const VectorTemplate *template, const Op *op, bool is_probe,
                         Condition guard, const Ref *scalars) {
    const VectorStep *steps = &vector_steps[template->first];
    Instance instance = {stretch, op, guard, .scalars = scalars};
    Value results[MAX_PIECES][VECTOR_MAX_STEPS + 1];
    unsigned piece_parts = LANEWISE_BYTES / stretch->values.dag.width;
    unsigned pieces = template->is_lanewise ? part_count(stretch) / piece_parts : 1;
    if (template->address)
        instance.access = stretch_reach(stretch, scalars[template->address], template->is_rounded,
                                        steps[template->count - 1].op == V_STORE, guard);
    for (unsigned piece = 0; piece < pieces; piece++) results[piece][0] = value_of(ZEROS);
    stretch->values.pending_count = 0;
    stretch->has_long_chains |= template->is_lanewise;
    for (unsigned at = 0; at < template->count && !is_probe; at++)
        for (unsigned piece = 0; piece < pieces; piece++)
            results[piece][at + 1] = take_step(&instance, &steps[at], results[piece], piece * piece_parts);
}
