#include "exec/jit/instantiate.h"

#include "gen/actions.h"
#include "exec/jit/accesses.h"
#include "exec/jit/vector/instantiate.h"
#include "exec/jit/vector/samples.h"

#ifdef HAVE_TEMPLATES
#include "gen/templates.inc"
#else
static const TemplateStep template_steps[1];
static const uint64_t template_constants[1];
static const Template templates[SCALAR_ACTION_COUNT];
#endif

bool templates_exist(void) { return templates[isa_rows[OP_J2_jump].action].is_lowered; }

bool has_template(const Target *target, const Op *op, Origin origin) {
    if (origin.opcode >= OPCODE_COUNT) return false;
    const Row *row = &isa_rows[origin.opcode];
    if (row->flags & ROW_HVX ? target->counts_exits || !vector_template(target, row)
                             : !templates[row->action].is_lowered)
        return false;
    return op->bailouts < BAILOUTS_TO_CALL || (row->flags & ROW_BRANCH && origin.mode != MODE_PROBE);
}

const Template *scalar_template(const Row *row) { return &templates[row->action]; }
const TemplateStep *template_steps_of(const Template *template) { return &template_steps[template->first]; }

static unsigned slot_of(const Op *op, unsigned operand) {
    return operand == TEMPLATE_USR ? REG_USR : op->slot[operand];
}

static Ref get_operand(TraceBuilder *builder, const Op *op, unsigned operand) {
    return builder_get(builder, slot_of(op, operand));
}

Ref pure_step(TraceBuilder *builder, const Op *op, const TemplateStep *step, const Ref operands[3]) {
    Ir *ir = builder->ir;
    switch (step->op) {
    case IR_CONSTANT: return ir_constant(ir, template_constants[step->a | step->b << 8]);
    case IR_IMMEDIATE: return ir_constant(ir, op->imm[step->aux]);
    case IR_GET: {
        Ref low = get_operand(builder, op, step->aux);
        return step->wide ? ir_pair(ir, low, get_operand(builder, op, step->aux + 1U)) : low;
    }
    default:
        return ir_make(ir,
                       (Node){step->op, step->wide, step->aux, .a = operands[0], .b = operands[1], .c = operands[2]});
    }
}

Condition guard_of(TraceBuilder *builder, const Row *row, const Op *op) {
    Ir *ir = builder->ir;
    if (!(row->flags & ROW_GUARDED)) return (Condition){0};
    Ref bit = ir_binary(ir, IR_AND, false, get_operand(builder, op, row->guard), ir_constant(ir, 1));
    return row->flags & ROW_NEGATED ? opposite(ir_condition(ir, bit)) : ir_condition(ir, bit);
}

typedef struct Instance {
    TraceBuilder *builder;
    const Op *op;
    bool is_probe;
    Condition guard;
    unsigned control; // an operand that is taken to be `guess`, or NO_CONTROL
    Ref guess;
    Decision decision;
    unsigned result_count;
    struct {
        uint8_t slot;
        Ref value;
    } results[MAX_REGS + 1]; // they wait for the end, since operands may be the same register
    Ref values[TEMPLATE_MAX_STEPS + 1];
} Instance;

static Ref get(Instance *instance, unsigned operand) {
    return operand == instance->control ? instance->guess : get_operand(instance->builder, instance->op, operand);
}

static void set(Instance *instance, unsigned operand, Ref value) {
    if (instance->guard.compare)
        value = ir_select(instance->builder->ir, instance->guard, value, get(instance, operand));
    instance->results[instance->result_count].slot = (uint8_t)slot_of(instance->op, operand);
    instance->results[instance->result_count++].value = value;
}

static Condition under_guard(Instance *instance, Ref truth) {
    Ir *ir = instance->builder->ir;
    if (ir_is_constant(ir, truth) && ir->nodes[truth].k) return instance->guard;
    return ir_condition(ir,
                        instance->guard.compare ? ir_select(ir, instance->guard, truth, ir_constant(ir, 0)) : truth);
}

// The overflow bit is sticky and so never dead. But once it is set, it usually stays so, and then needs no work.
static bool keeps_usr(TraceBuilder *builder, Ref usr, Ref raised) {
    Ir *ir = builder->ir;
    if (!(builder->known & slot_bit(REG_USR)) || usr != builder->slots[REG_USR] ||
        ir->nodes[raised].bits != USR_OVERFLOW)
        return false;
    if (usr == builder->overflowed) return true;
    if (!builder->unit->target.has_overflowed || !builder_may_guess(builder)) return false;
    builder_bail_out_if(
        builder, opposite(ir_condition(ir, ir_binary(ir, IR_AND, false, usr, ir_constant(ir, USR_OVERFLOW)))), true);
    builder->overflowed = usr;
    return true;
}

static void note_probed(Instance *instance, Ref address) {
    TraceBuilder *builder = instance->builder;
    if (!instance->is_probe || !builder->unit->target.is_hooked) return;
    builder_set(builder, SLOT_PROBED,
                ir_select(builder->ir, instance->guard, address, ir_constant(builder->ir, NO_ACCESS)));
}

static Ref access_memory(Instance *instance, const Node *node) {
    GuestAccess access = {node->a, node->aux, node->op == IR_STORE, instance->guard};
    note_probed(instance, node->a);
    if (instance->is_probe)
        build_probe(instance->builder, access);
    else if (access.writes)
        build_store(instance->builder, access, node->b);
    else
        return build_load(instance->builder, access);
    return ir_constant(instance->builder->ir, 0);
}

static Ref take_step(Instance *instance, const TemplateStep *step) {
    TraceBuilder *builder = instance->builder;
    Ir *ir = builder->ir;
    if (step->op == IR_GET && step->aux == instance->control) return instance->guess;
    if (step->op <= IR_GET || step->op == IR_IMMEDIATE) return pure_step(builder, instance->op, step, (Ref[3]){0});
    Node node = {step->op,
                 step->wide,
                 step->aux,
                 .a = instance->values[step->a],
                 .b = instance->values[step->b],
                 .c = instance->values[step->c]};
    switch (step->op) {
    case IR_SET:
        set(instance, step->aux, ir_low(ir, node.a));
        if (step->wide) set(instance, step->aux + 1U, ir_high(ir, node.a));
        return 0;
    case IR_LOAD:
    case IR_STORE: return access_memory(instance, &node);
    case IR_BAIL_OUT: builder_bail_out_if(builder, under_guard(instance, node.a), false); return 0;
    case IR_JUMP: instance->decision = (Decision){under_guard(instance, node.a), node.b}; return 0;
    case IR_TRUTH:
        return ir_is_constant(ir, node.a) ? node.a : ir_append(ir, (Node){IR_TRUTH, .a = ir->nodes[node.a].a});
    case IR_OR:
        if (keeps_usr(builder, node.a, node.b)) return node.a;
        return keeps_usr(builder, node.b, node.a) ? node.b : ir_make(ir, node);
    default: return ir_has_effect(&node) ? ir_append(ir, node) : ir_make(ir, node);
    }
}

static void guess_control(Instance *instance, StretchBuilder *stretch, const VectorTemplate *template) {
    TraceBuilder *builder = instance->builder;
    Ir *ir = builder->ir;
    const uint8_t *bytes = steady_operand(builder->unit->memory, instance->op, template->control_bits);
    if (!bytes || !builder_may_guess(builder)) return;
    if (reg_is_vector(instance->op->slot[template->control])) {
        stretch_guess(stretch, instance->op->slot[template->control], bytes);
        return;
    }
    Ref actual =
        ir_binary(ir, IR_AND, false, get(instance, template->control), ir_constant(ir, template->control_bits));
    if (ir_is_constant(ir, actual)) return;
    instance->control = template->control;
    instance->guess = ir_constant(ir, *bytes & template->control_bits);
    builder_bail_out_if(builder, opposite(ir_condition(ir, ir_binary(ir, IR_EQUAL, false, actual, instance->guess))),
                        true);
}

Decision instantiate(TraceBuilder *builder, StretchBuilder *stretch, const Op *op, Origin origin) {
    const Row *row = &isa_rows[origin.opcode];
    const VectorTemplate *vectors = row->flags & ROW_HVX ? vector_template(&builder->unit->target, row) : NULL;
    const Template *template = vectors ? &vectors->scalar : scalar_template(row);
    Instance instance; // its values are set as they are made
    memset(&instance, 0, offsetof(Instance, values) + sizeof(Ref));
    instance.builder = builder;
    instance.op = op;
    instance.control = NO_CONTROL;
    instance.is_probe = origin.mode == MODE_PROBE;
    instance.decision.taken.negated = true;
    instance.guard = guard_of(builder, row, op);
    if (!instance.guard.compare && instance.guard.negated) return instance.decision;
    if (vectors && vectors->control != NO_CONTROL) guess_control(&instance, stretch, vectors);
    for (unsigned i = 0; i < template->count; i++)
        instance.values[i + 1] = take_step(&instance, &template_steps[template->first + i]);
    if (vectors) instantiate_vectors(stretch, vectors, op, instance.is_probe, instance.guard, instance.values);
    if (vectors && vectors->address) note_probed(&instance, instance.values[vectors->address]);
    for (unsigned i = 0; i < instance.result_count && !instance.is_probe; i++)
        builder_set(builder, instance.results[i].slot, instance.results[i].value);
    return instance.decision;
}
