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
    unsigned variant = vector_variant(target->part_bytes, target->vector_bytes);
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

// The steps that set operands come last.
void instantiate_vectors(StretchBuilder *stretch, const VectorTemplate *template, const Op *op, bool is_probe,
                         Condition guard, const Ref *scalars) {
    const VectorStep *steps = &vector_steps[template->first], *last = steps + template->count;
    Values *values = &stretch->values;
    Value results[VECTOR_MAX_STEPS + 1], *result = results;
    VectorAccess access = {0};
    if (template->address)
        access =
            stretch_reach(stretch, scalars[template->address], template->is_rounded, last[-1].op == V_STORE, guard);
    *result = value_of(ZEROS);
    values->pending_count = 0;
    for (const VectorStep *step = steps; step < last && !is_probe; step++) {
        switch (result++, step->op) {
        case V_CONSTANT: *result = value_of(dag_constant(&values->dag, vector_tables[step->a])); break;
        case V_SHUFFLE: *result = permute(values, results[step->a], results[step->b], vector_tables[step->c]); break;
        case V_SPLAT: *result = value_of(stretch_splat(stretch, scalars[step->aux], step->a)); break;
        case V_SELECT:
            *result = choose(stretch, ir_condition(stretch->builder->ir, scalars[step->aux]), results[step->b],
                             results[step->c]);
            break;
        case V_GET: *result = value_of(stretch_get(stretch, op->slot[step->aux], step->c)); break;
        case V_LOAD: *result = stretch_load(stretch, access, step->c); break;
        case V_STORE: stretch_store(stretch, access, step->c, settle(values, results[step->a])); break;
        case V_SET: {
            Value old = value_of(guard.compare ? stretch_get(stretch, op->slot[step->aux], step->c) : ZEROS);
            stretch_set(stretch, op->slot[step->aux], step->c,
                        settle(values, choose(stretch, guard, results[step->a], old)));
            break;
        }
        default: *result = operate(values, step->op, results[step->a], results[step->b], results[step->c]);
        }
    }
}
