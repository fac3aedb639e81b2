#include "exec/jit/inspection.h"

#include "exec/jit/accesses.h"
#include "exec/jit/instantiate.h"
#include "exec/jit/shadows.h"
#include "exec/jit/vector/instantiate.h"

enum { MAX_FRAME_IN_LINE = 512 };

bool inspects_in_line(const Target *target, const Op *op, Origin origin) {
    if (op->bailouts >= BAILOUTS_TO_CALL || origin.opcode == ORIGIN_SERVE) return false;
    if (origin.opcode == ORIGIN_GROW)
        return !(target->inspector->checks & CHECK_UNINIT) || (op->imm[0] <= MAX_FRAME_IN_LINE && op->imm[0] % 8 == 0);
    return origin.opcode == ORIGIN_REQUIRE ||
           has_template(target, op->subject, (Origin){inspected_opcode(op), MODE_PROBE});
}

void add_inspection_to_call(Call *call, const Op *op, Origin origin) {
    const SlotSet arguments = slot_bit(REG_R0) | slot_bit(REG_R0 + 1) | slot_bit(REG_R0 + 2);
    call->reads |= slot_bit(REG_SP) | slot_bit(REG_FP);
    if (origin.opcode == ORIGIN_SERVE) call->reads |= arguments | slot_bit(REG_LR);
    if (origin.opcode == ORIGIN_SERVE) call->writes |= slot_bit(REG_R0);
    FOR_EACH_BIT(i, origin.opcode == ORIGIN_INSPECT ? isa_rows[inspected_opcode(op)].reads : 0)
        if (!reg_is_vector(op->subject->slot[i])) call->reads |= slot_bit(op->subject->slot[i]);
}

static Ref plus(Ir *ir, Ref value, uint32_t constant) {
    return ir_binary(ir, IR_ADD, false, value, ir_constant(ir, constant));
}

static void build_growth(StretchBuilder *stretch, uint32_t bytes) {
    TraceBuilder *builder = stretch->builder;
    Ir *ir = builder->ir;
    stretch_close(stretch, false);
    Ref pointer = builder_get(builder, REG_SP), frame = plus(ir, pointer, -bytes);
    Ref floor = shadow_peek(ir, 0, offsetof(Cpu, shadow.stack.floor), 4);
    Ref room = ir_binary(ir, IR_SUB, false, shadow_peek(ir, 0, offsetof(Cpu, shadow.stack.top), 4), floor);
    shadow_leave_if(builder, ir_binary(ir, IR_BELOW, false, room, ir_binary(ir, IR_SUB, false, frame, floor)));
    if (!(builder->unit->target.inspector->checks & CHECK_UNINIT)) return;
    build_probe(builder, (GuestAccess){plus(ir, pointer, -8U), 8, true, {0}});
    Address at = build_probe(builder, (GuestAccess){frame, 8, true, {0}});
    Ref base = shadow_base(builder, MAP_UNDEFINED, at.base);
    for (uint32_t i = 0; i < bytes; i += 8)
        shadow_poke(ir, base, at.offset + (int32_t)i, 8, ir_constant(ir, UINT64_MAX));
}

// One op of the guest's, while its inspection is being built. Steps that only move bits move their shadows alike. The
// operands of all other steps must be defined, or the interpreter works the shadows out.
typedef struct Subject {
    TraceBuilder *builder;
    const Op *op;
    const Row *row;
    unsigned checks, duties;
    uint32_t growth;
    Condition guard;
    const TemplateStep *steps; // from 1
    unsigned count;
    Ref doubt; // not zero if the interpreter must take over
    unsigned required_count;
    uint8_t required[MAX_REGS]; // slots that are defined unless it does
    struct {
        bool is_pure;  // it needs no load and no floating point
        bool is_fixed; // nor any register
        bool must_be_defined;
        Ref value, shadow;
        Address at;
    } of[TEMPLATE_MAX_STEPS + 1];
} Subject;

static void add_doubt(Subject *subject, Ref doubt) {
    Ir *ir = subject->builder->ir;
    subject->doubt = ir_binary(ir, IR_OR, (ir->nodes[subject->doubt].bits | ir->nodes[doubt].bits) > UINT32_MAX,
                               subject->doubt, doubt);
}

static void add_guarded_doubt(Subject *subject, Ref doubt) {
    Ir *ir = subject->builder->ir;
    add_doubt(subject, ir_select(ir, subject->guard, doubt, ir_constant(ir, 0)));
}

static void leave_if(Subject *subject, Ref truth) {
    Ir *ir = subject->builder->ir;
    shadow_leave_if(subject->builder, ir_select(ir, subject->guard, truth, ir_constant(ir, 0)));
}

static void require(Subject *subject, unsigned operand) {
    if (operand == TEMPLATE_USR || memchr(subject->required, subject->op->slot[operand], subject->required_count))
        return;
    add_doubt(subject, shadow_of_slot(subject->builder, subject->op->slot[operand]));
    subject->required[subject->required_count++] = subject->op->slot[operand];
}

static void settle_doubt(Subject *subject) {
    shadow_leave_if(subject->builder, subject->doubt);
    for (unsigned i = 0; i < subject->required_count; i++) shadow_know_defined(subject->builder, subject->required[i]);
}

// Of a step that is pure.
static Ref value_of_step(Subject *subject, unsigned index) {
    const TemplateStep *step = &subject->steps[index];
    Ref *value = &subject->of[index].value;
    if (*value || !index) return *value;
    Ref operands[3] = {0};
    for (unsigned i = 0; i < 3 && step->op != IR_CONSTANT; i++)
        operands[i] = value_of_step(subject, (const uint8_t[]){step->a, step->b, step->c}[i]);
    return *value = pure_step(subject->builder, subject->op, step, operands);
}

static bool moves_bits(Subject *subject, const TemplateStep *step) {
    const Node *nodes = subject->builder->ir->nodes;
    bool is_fixed = subject->of[step->b].is_fixed;
    switch (step->op) {
    case IR_GET:
    case IR_SET:
    case IR_LOAD:
    case IR_STORE:
    case IR_PAIR:
    case IR_LOW:
    case IR_EXTEND:
    case IR_SWAP_BYTES: return true;
    case IR_SELECT: return subject->of[step->a].is_pure;
    case IR_AND:
    case IR_XOR:
    case IR_SHL ... IR_ROL: return is_fixed;
    case IR_OR:
        return is_fixed ||
               (subject->of[step->a].is_pure && subject->of[step->b].is_pure &&
                !(nodes[value_of_step(subject, step->a)].bits & nodes[value_of_step(subject, step->b)].bits));
    default: return false;
    }
}

static void classify_steps(Subject *subject) {
    subject->of[0].is_pure = subject->of[0].is_fixed = true;
    for (unsigned i = 1; i <= subject->count; i++) {
        const TemplateStep *step = &subject->steps[i];
        bool is_leaf = step->op == IR_CONSTANT || step->op == IR_IMMEDIATE;
        subject->of[i].is_pure = is_leaf || (step->op <= IR_DISJOINT && subject->of[step->a].is_pure &&
                                             subject->of[step->b].is_pure && subject->of[step->c].is_pure);
        subject->of[i].is_fixed =
            is_leaf || (subject->of[i].is_pure && step->op != IR_GET && subject->of[step->a].is_fixed &&
                        subject->of[step->b].is_fixed && subject->of[step->c].is_fixed);
    }
}

static void find_what_must_be_defined(Subject *subject, bool all) {
    for (unsigned i = subject->count; i; i--) {
        const TemplateStep *step = &subject->steps[i];
        if (subject->of[i].is_fixed) continue;
        subject->of[i].must_be_defined |= all;
        if (subject->of[i].must_be_defined || !moves_bits(subject, step))
            subject->of[step->a].must_be_defined = subject->of[step->b].must_be_defined =
                subject->of[step->c].must_be_defined = true;
        if (step->op == IR_LOAD || step->op == IR_STORE || step->op == IR_SELECT)
            subject->of[step->a].must_be_defined = true;
    }
}

// It looks a little further down than it must, and so covers the addresses just above this one too.
static void filter_dead_stack(Subject *subject, Address at) {
    Ir *ir = subject->builder->ir;
    Ref pointer = builder_get(subject->builder, REG_SP), base = ir_low(ir, at.base);
    const Node *node = &ir->nodes[pointer];
    int32_t offset = (int32_t)subject->growth + at.offset;
    if (node->op == IR_ADD && ir_is_constant(ir, node->b) &&
        (int32_t)ir->nodes[node->b].k == (int16_t)ir->nodes[node->b].k)
        offset -= (int32_t)ir->nodes[node->b].k, pointer = node->a;
    Ref distance = pointer == base ? ir_constant(ir, 0) : ir_binary(ir, IR_SUB, false, pointer, base);
    if (shadow_has_passed(subject->builder, (ShadowRange){distance, RANGE_LIVE, offset, offset})) return;
    if (!subject->guard.compare)
        shadow_note_passed(subject->builder, (ShadowRange){distance, RANGE_LIVE, offset, offset + PAGE_BYTES});
    leave_if(subject, ir_binary(ir, IR_BELOW, false, plus(ir, distance, ~(uint32_t)offset),
                                ir_constant(ir, DEAD_STACK_BYTES + PAGE_BYTES)));
}

static void filter_forbidden(Subject *subject, Address at, unsigned size) {
    TraceBuilder *builder = subject->builder;
    ShadowRange range = {at.base, RANGE_ALLOWED, at.offset, at.offset + (int32_t)size};
    if (shadow_has_passed(builder, range)) return;
    if (!subject->guard.compare) shadow_note_passed(builder, range);
    add_guarded_doubt(subject, shadow_peek(builder->ir, shadow_base(builder, MAP_FORBIDDEN, at.base), at.offset, size));
}

static void inspect_access(Subject *subject, unsigned index) {
    const TemplateStep *step = &subject->steps[index];
    TraceBuilder *builder = subject->builder;
    GuestAccess access = {value_of_step(subject, step->a), step->aux, step->op == IR_STORE, subject->guard};
    Address at = subject->of[index].at = build_probe(builder, access);
    if (subject->duties & DUTY_FILTER && subject->checks & CHECK_STACK) filter_dead_stack(subject, at);
    if (subject->checks & CHECK_HEAP && (subject->duties & DUTY_FILTER || !access.writes))
        filter_forbidden(subject, at, access.size);
    if (access.writes || !(subject->duties & (DUTY_PROPAGATE | DUTY_STRICT))) return;
    Ref shadow = shadow_peek(builder->ir, shadow_base(builder, MAP_UNDEFINED, at.base), at.offset, access.size);
    if (subject->of[index].must_be_defined || subject->duties & DUTY_STRICT || builder_may_guess(builder))
        add_guarded_doubt(subject, shadow);
    else
        subject->of[index].shadow = shadow;
}

// Of a step that moves bits, or whose operands must be defined.
static Ref shadow_of_step(Subject *subject, unsigned index) {
    const TemplateStep *step = &subject->steps[index];
    TraceBuilder *builder = subject->builder;
    Ir *ir = builder->ir;
    Ref none = ir_constant(ir, 0), a = subject->of[step->a].shadow ?: none, b = subject->of[step->b].shadow ?: none;
    if (step->op == IR_GET && step->aux != TEMPLATE_USR) {
        Ref low = shadow_of_slot(builder, subject->op->slot[step->aux]);
        return step->wide ? ir_pair(ir, low, shadow_of_slot(builder, subject->op->slot[step->aux + 1])) : low;
    }
    if (step->op == IR_LOAD) return subject->of[index].shadow;
    if (step->op == IR_SET || step->op == IR_STORE) return step->op == IR_SET ? a : b;
    Ref c = subject->of[step->c].shadow ?: none;
    if (step->op == IR_GET || !(ir->nodes[a].bits | ir->nodes[b].bits | ir->nodes[c].bits)) return none;
    if (step->op == IR_SELECT) return ir_select(ir, ir_condition(ir, value_of_step(subject, step->a)), b, c);
    if (step->op == IR_XOR) return a;
    if (step->op == IR_OR && subject->of[step->b].is_fixed) {
        Ref ones = ir_constant(ir, step->wide ? UINT64_MAX : UINT32_MAX);
        return ir_binary(ir, IR_AND, step->wide, a,
                         ir_binary(ir, IR_XOR, step->wide, value_of_step(subject, step->b), ones));
    }
    if (step->b && step->op != IR_OR && step->op != IR_PAIR) b = value_of_step(subject, step->b);
    return ir_make(ir, (Node){step->op, step->wide, step->aux, .a = a, .b = step->b ? b : 0});
}

static void set_shadow(Subject *subject, unsigned operand, Ref shadow) {
    TraceBuilder *builder = subject->builder;
    unsigned slot = subject->op->slot[operand];
    if (subject->guard.compare) shadow = ir_select(builder->ir, subject->guard, shadow, shadow_of_slot(builder, slot));
    shadow_set_slot(builder, slot, shadow);
}

static void move_shadows(Subject *subject) {
    TraceBuilder *builder = subject->builder;
    Ir *ir = builder->ir;
    unsigned unset = subject->row->writes;
    for (unsigned i = 1; i <= subject->count; i++)
        if (!subject->of[i].is_fixed && !subject->of[i].must_be_defined)
            subject->of[i].shadow = shadow_of_step(subject, i);
    for (unsigned i = 1; i <= subject->count; i++) {
        const TemplateStep *step = &subject->steps[i];
        Ref shadow = subject->of[i].shadow ?: ir_constant(ir, 0);
        Address at = subject->of[i].at;
        if (step->op == IR_STORE)
            shadow_poke(ir, shadow_base(builder, MAP_UNDEFINED, at.base), at.offset, step->aux, shadow);
        if (step->op != IR_SET || step->aux == TEMPLATE_USR) continue;
        set_shadow(subject, step->aux, ir_low(ir, shadow));
        if (step->wide) set_shadow(subject, step->aux + 1U, ir_high(ir, shadow));
        unset &= ~((step->wide ? 3U : 1U) << step->aux);
    }
    FOR_EACH_BIT(i, unset & ~subject->row->reads) set_shadow(subject, i, ir_constant(ir, 0));
}

// In a stretch all must be defined, since shadows can only be cleared there, and only at its end.
static void inspect_scalar(Subject *subject) {
    bool propagates = subject->duties & DUTY_PROPAGATE, is_deferred = builder_is_deferring(subject->builder);
    bool has_other_way = false;
    for (unsigned i = 1; i <= subject->count; i++)
        has_other_way |= subject->steps[i].op == IR_BAIL_OUT && !(subject->row->flags & ROW_STORE);
    if (propagates) find_what_must_be_defined(subject, is_deferred || has_other_way);
    FOR_EACH_BIT(i, propagates && (is_deferred || has_other_way) ? subject->row->reads : 0) require(subject, i);
    for (unsigned i = 1; i <= subject->count; i++) {
        const TemplateStep *step = &subject->steps[i];
        if (step->op == IR_LOAD || step->op == IR_STORE) inspect_access(subject, i);
        if (step->op == IR_BAIL_OUT && subject->row->flags & ROW_STORE)
            leave_if(subject, value_of_step(subject, step->a));
        if (step->op != IR_GET || !subject->of[i].must_be_defined) continue;
        require(subject, step->aux);
        if (step->wide) require(subject, step->aux + 1U);
    }
}

static void inspect_vector_access(Subject *subject, StretchBuilder *stretch, const VectorTemplate *template,
                                  uint32_t packet) {
    TraceBuilder *builder = subject->builder;
    Ir *ir = builder->ir;
    const Inspector *inspector = builder->unit->target.inspector;
    bool writes = subject->row->flags & ROW_STORE, is_masked = reg_is_vector(subject->op->slot[0]) && writes;
    VectorAccess access =
        stretch_reach(stretch, value_of_step(subject, template->address), template->is_rounded, writes, subject->guard);
    Address at = {stretch->stretch.bases[access.base], access.offset};
    if (subject->duties & DUTY_FILTER && subject->checks & CHECK_STACK) filter_dead_stack(subject, at);
    if (subject->duties & DUTY_FILTER && subject->checks & CHECK_ALIGN && template->is_rounded &&
        !inspector->means_rounding(inspector, packet)) {
        Ref pointer = builder_get(builder, subject->op->slot[__builtin_ctz(subject->row->addressing)]);
        uint32_t low_bits = builder->unit->target.vector_bytes - 1;
        while (ir->nodes[pointer].op == IR_ADD && ir_is_constant(ir, ir->nodes[pointer].b) &&
               !(ir->nodes[ir->nodes[pointer].b].k & low_bits))
            pointer = ir->nodes[pointer].a;
        leave_if(subject, ir_binary(ir, IR_AND, false, pointer, ir_constant(ir, low_bits)));
    }
    if (subject->checks & CHECK_HEAP) shadow_add_range(builder, RANGE_ALLOWED, at);
    if (subject->duties & (DUTY_PROPAGATE | DUTY_STRICT))
        shadow_add_range(builder, writes && !is_masked ? RANGE_STORED : RANGE_DEFINED, at);
}

static void build_subject(StretchBuilder *stretch, const Op *op, bool in_packet) {
    TraceBuilder *builder = stretch->builder;
    const Target *target = &builder->unit->target;
    const Row *row = &isa_rows[inspected_opcode(op)];
    const VectorTemplate *vectors = row->flags & ROW_HVX ? vector_template(target, row) : NULL;
    const Template *template = vectors ? &vectors->scalar : scalar_template(row);
    unsigned duties = inspected_duties(op);
    stretch_admit(stretch, row, duties & DUTY_PROPAGATE ? MODE_CHECKED : MODE_PROBE, in_packet);
    Subject subject; // only as much of it is cleared as the template needs
    memset(&subject, 0, offsetof(Subject, of) + (template->count + 1U) * sizeof *subject.of);
    subject.builder = builder, subject.op = op->subject, subject.row = row;
    subject.checks = target->inspector->checks, subject.duties = duties, subject.growth = op->imm[1];
    subject.steps = template_steps_of(template) - 1, subject.count = template->count;
    subject.doubt = ir_constant(builder->ir, 0);
    subject.guard = guard_of(builder, row, op->subject);
    if (row->flags & ROW_GUARDED && duties & DUTY_PROPAGATE) require(&subject, row->guard);
    bool may_run = subject.guard.compare || !subject.guard.negated;
    classify_steps(&subject);
    if (may_run) inspect_scalar(&subject);
    if (may_run && vectors && vectors->address) inspect_vector_access(&subject, stretch, vectors, op->packet);
    FOR_EACH_BIT(i,
                 duties & DUTY_PROPAGATE && row->flags & ROW_GUARDED && builder_is_deferring(builder) ? row->writes : 0)
        require(&subject, i);
    settle_doubt(&subject);
    if (may_run && duties & DUTY_PROPAGATE) move_shadows(&subject);
}

void build_inspection(StretchBuilder *stretch, const Op *op, Origin origin, bool in_packet) {
    if (origin.opcode == ORIGIN_GROW) {
        build_growth(stretch, op->imm[0]);
    } else if (origin.opcode == ORIGIN_INSPECT) {
        build_subject(stretch, op, in_packet);
    } else {
        Subject subject; // it has no steps
        subject.builder = stretch->builder, subject.op = op;
        subject.doubt = ir_constant(stretch->builder->ir, 0), subject.required_count = 0;
        for (unsigned i = 0; i < op->imm[0]; i++) require(&subject, i);
        settle_doubt(&subject);
    }
}
