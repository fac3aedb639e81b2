#include "exec/jit/ops.h"

#include "exec/jit/hooks.h"
#include "exec/jit/inspection.h"

// More than any one op needs, with what hoisting and the back end may add for its trace.
enum { SPARE_NODES = 8192, SPARE_EDGES = 512 };

bool is_direct(const Segment *segment) {
    const Op *branch = counting_op(segment) ?: &segment->block->head.body[segment->end - 1];
    const Row *row = segment_branch(segment);
    return row->flags & ROW_DIRECT ||
           (row_ends_loop(row) && segment->taken.address % 4 == 0 && branch->bailouts < BAILOUTS_TO_DOUBT);
}

bool unit_has_room(StretchBuilder *stretch) {
    const JitUnit *unit = stretch->builder->unit;
    stretch->has_failed |=
        unit->ir.count + SPARE_NODES > IR_MAX_NODES || unit->edge_count + SPARE_EDGES > UNIT_MAX_EDGES ||
        unit->check_count + SPARE_EDGES > UNIT_MAX_CHECKS || unit->call_count == UNIT_MAX_CALLS ||
        unit->hook_count + 2 > UNIT_MAX_HOOKS || unit->vectors.stretch_count + 2 > UNIT_MAX_STRETCHES ||
        unit->vectors.private_bytes > UNIT_PRIVATE_BYTES / 2;
    return !stretch->has_failed;
}

static bool needs_handler(const Target *target, const Block *block, unsigned index) {
    Origin origin = block_origins(block)[index];
    if (is_checkers(origin)) return !inspects_in_line(target, &block->head.body[index], origin);
    return origin.opcode != ORIGIN_COUNT && origin.opcode != ORIGIN_WATCH &&
           !has_template(target, &block->head.body[index], origin);
}

// Gives whether the op can fail.
static bool add_to_call(Call *call, const Op *op, Origin origin) {
    call->count++;
    if (is_checkers(origin)) return add_inspection_to_call(call, op, origin), true;
    if (origin.opcode == ORIGIN_CLOCK) {
        call->reads_fuel = true;
        call->writes |= slot_bit(op->slot[0]) | slot_bit(op->slot[1]);
        return false;
    }
    const Row *row = &isa_rows[origin.opcode];
    for (unsigned i = 0; i < row->reg_count; i++)
        if (!reg_is_vector(op->slot[i]))
            *(row->writes >> i & 1 && origin.mode != MODE_PROBE ? &call->writes : &call->reads) |=
                slot_bit(op->slot[i]);
    if (row->flags & ROW_FLAGS) call->writes |= slot_bit(REG_USR);
    return row->flags & ROW_FAULTS;
}

// Takes as many ops in a row as have no template, and gives the index after them.
static unsigned build_call(StretchBuilder *stretch, const Segment *segment, unsigned index) {
    TraceBuilder *builder = stretch->builder;
    Block *block = segment->block;
    Call call = {block, (uint16_t)index, .cost = builder->cost};
    bool may_fail = false;
    for (; index < segment->end && needs_handler(&builder->unit->target, block, index); index++)
        may_fail |= add_to_call(&call, &block->head.body[index], block_origins(block)[index]);
    if (may_fail && builder->unit->target.is_hooked) call.writes |= slot_bit(SLOT_PROBED);
    ir_append(builder->ir, (Node){IR_CALL, .k = builder->unit->call_count});
    builder->unit->calls[builder->unit->call_count++] = call;
    FOR_EACH_SLOT(slot, call.writes) builder_reload(builder, slot);
    builder_forget_shadows(builder);
    if (may_fail)
        ir_append(builder->ir, (Node){IR_EXIT, .k = builder_add_edge(
                                                   builder, builder_edge_to_interpreter(builder, WAY_FAILED_CALL))});
    builder->op = &block->head.body[index - 1];
    return index;
}

// Most loops are not pipelined by LPCFG, and go back to where they did when they were planned.
static void guess_loop(TraceBuilder *builder, const Segment *segment, Opcode opcode) {
    if (opcode == OP_endloop0) builder_guess(builder, REG_LPCFG, 0);
    builder_guess(builder, opcode == OP_endloop0 ? REG_SA0 : REG_SA1, segment->taken.address);
}

// Whether this op or a later one of its packet may read a vector temporary that an earlier one has set.
static bool needs_vector_temporaries(const Segment *segment, unsigned index) {
    const Op *ops = segment->block->head.body;
    if (index == segment->first || ops[index - 1].packet != ops[index].packet) return false;
    for (unsigned i = index; i < segment->end && ops[i].packet == ops[index].packet; i++) {
        unsigned opcode = block_origins(segment->block)[i].opcode;
        if (opcode < OPCODE_COUNT && isa_rows[opcode].flags & ROW_HVX) return true;
    }
    return false;
}

Decision build_ops(StretchBuilder *stretch, const Segment *segment, bool repeats) {
    TraceBuilder *builder = stretch->builder;
    Block *block = segment->block;
    Decision decision = {.taken.negated = true};
    for (unsigned i = segment->first; i < segment->end && unit_has_room(stretch);) {
        Op *op = &block->head.body[i];
        Origin origin = block_origins(block)[i];
        if (op->packet != builder->op->packet) builder_end_packet(builder);
        if (i == segment->first || block_origins(block)[i - 1].opcode != ORIGIN_COUNT) builder->op = op;
        bool is_called = needs_handler(&builder->unit->target, block, i);
        bool in_packet = builder_is_deferring(builder) && needs_vector_temporaries(segment, i);
        if (is_called) {
            stretch_close(stretch, in_packet);
            i = build_call(stretch, segment, i);
            continue;
        }
        if (is_checkers(origin)) build_inspection(stretch, op, origin, in_packet);
        if (origin.opcode == ORIGIN_WATCH) build_watch(builder, op);
        if (origin.opcode < OPCODE_COUNT) {
            bool stays_open = repeats && i + 1 == segment->end && builder->fallback != NO_TRACE;
            if (!stays_open) stretch_admit(stretch, &isa_rows[origin.opcode], origin.mode, in_packet);
            if (row_ends_loop(&isa_rows[origin.opcode]) && is_direct(segment))
                guess_loop(builder, segment, origin.opcode);
            decision = instantiate(builder, stretch, op, origin);
        }
        i++;
    }
    return decision;
}
