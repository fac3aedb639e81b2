#include "exec/jit/traces.h"

#include "exec/jit/instantiate.h"
#include "exec/profile/edge_counters.h"

// More than any one op needs, with what hoisting and the back end may add for its trace.
enum { SPARE_NODES = 8192, SPARE_EDGES = 512 };

typedef struct Tracer {
    TraceBuilder builder;
    StretchBuilder *stretch;
    JitUnit *unit;
    const Graph *graph;
    BlockCache *cache;
    bool failed;
    int16_t traces[GRAPH_MAX_SEGMENTS];           // that of each segment
    const Successor *goes_on[GRAPH_MAX_SEGMENTS]; // the way by which its trace goes on, or NULL
    uint16_t heads[UNIT_MAX_TRACES];
} Tracer;

// Choosing the traces.

static Jump *counted_jump(const Segment *segment) {
    bool is_counted =
        segment->end - segment->first >= 2 && block_origins(segment->block)[segment->end - 2].opcode == ORIGIN_COUNT;
    return is_counted ? segment->block->head.body[segment->end - 2].jump : NULL;
}

// Whether the branch is sure to go where the graph expects. A loop's end does once that has been guessed.
static bool is_direct(const Segment *segment) {
    const Op *branch = &segment->block->head.body[segment->end - 1 - !!counted_jump(segment)];
    const Row *row = segment_branch(segment);
    return row->flags & ROW_DIRECT ||
           (row_ends_loop(row) && segment->taken.address % 4 == 0 && branch->bailouts < BAILOUTS_TO_DOUBT);
}

static bool is_taken_first(const Segment *segment) {
    return segment->taken.exists && (!segment->next.exists || segment->taken.count > segment->next.count);
}

static const Successor *way_on(const Tracer *tracer, const Segment *segment) {
    bool is_taken = is_taken_first(segment);
    const Successor *way = is_taken ? &segment->taken : &segment->next;
    if (!way->exists || way->segment == NO_SEGMENT || (is_taken && (counted_jump(segment) || !is_direct(segment))))
        return NULL;
    const Segment *next = &tracer->graph->segments[way->segment];
    return next->predecessors == 1 && !next->is_entry ? way : NULL;
}

static void choose_traces(Tracer *tracer) {
    const Graph *graph = tracer->graph;
    JitUnit *unit = tracer->unit;
    for (unsigned i = 0; i < graph->segment_count; i++) tracer->traces[i] = NO_TRACE;
    for (unsigned i = 0; i < graph->order_count; i++) {
        unsigned at = graph->order[i], packets = 0;
        if (tracer->traces[at] != NO_TRACE) continue;
        tracer->heads[unit->trace_count] = (uint16_t)at;
        for (;; at = (unsigned)tracer->goes_on[at]->segment) {
            const Successor *way = way_on(tracer, &graph->segments[at]);
            packets += way ? fuel_packets(way->cost) : 0;
            tracer->traces[at] = (int16_t)unit->trace_count;
            tracer->goes_on[at] = packets + BLOCK_MAX_PACKETS <= TRACE_MAX_PACKETS ? way : NULL;
            if (!tracer->goes_on[at]) break;
        }
        unit->trace_count++;
    }
}

// Ops.

static bool has_room(Tracer *tracer) {
    const JitUnit *unit = tracer->unit;
    tracer->failed |= unit->ir.count + SPARE_NODES > IR_MAX_NODES || unit->edge_count + SPARE_EDGES > UNIT_MAX_EDGES ||
                      unit->check_count + SPARE_EDGES > UNIT_MAX_CHECKS || unit->call_count == UNIT_MAX_CALLS ||
                      unit->vectors.stretch_count + 2 > UNIT_MAX_STRETCHES ||
                      unit->vectors.private_bytes > UNIT_PRIVATE_BYTES / 2 || tracer->stretch->has_failed;
    return !tracer->failed;
}

static bool needs_handler(const Tracer *tracer, const Block *block, unsigned index) {
    Origin origin = block_origins(block)[index];
    return origin.opcode != ORIGIN_COUNT && !has_template(&tracer->unit->target, &block->head.body[index], origin);
}

// Gives whether the op can fail.
static bool add_to_call(Call *call, const Op *op, Origin origin) {
    call->count++;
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
static unsigned build_call(Tracer *tracer, const Segment *segment, unsigned index) {
    TraceBuilder *builder = &tracer->builder;
    Block *block = segment->block;
    Call call = {block, (uint16_t)index, .cost = builder->cost};
    bool may_fail = false;
    for (; index < segment->end && needs_handler(tracer, block, index); index++)
        may_fail |= add_to_call(&call, &block->head.body[index], block_origins(block)[index]);
    ir_append(builder->ir, (Node){IR_CALL, .k = tracer->unit->call_count});
    tracer->unit->calls[tracer->unit->call_count++] = call;
    FOR_EACH_SLOT(slot, call.writes) builder_reload(builder, slot);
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

static Decision build_ops(Tracer *tracer, const Segment *segment) {
    TraceBuilder *builder = &tracer->builder;
    Block *block = segment->block;
    Decision decision = {.taken.negated = true};
    for (unsigned i = segment->first; i < segment->end && has_room(tracer);) {
        Op *op = &block->head.body[i];
        Origin origin = block_origins(block)[i];
        if (op->packet != builder->op->packet) builder_end_packet(builder);
        if (i == segment->first || block_origins(block)[i - 1].opcode != ORIGIN_COUNT) builder->op = op;
        bool is_called = needs_handler(tracer, block, i);
        bool in_packet = builder_is_deferring(builder) && needs_vector_temporaries(segment, i);
        if (is_called) {
            stretch_close(tracer->stretch, in_packet);
            i = build_call(tracer, segment, i);
            continue;
        }
        if (origin.opcode != ORIGIN_COUNT) {
            stretch_admit(tracer->stretch, &isa_rows[origin.opcode], origin.mode, in_packet);
            if (row_ends_loop(&isa_rows[origin.opcode]) && is_direct(segment))
                guess_loop(builder, segment, origin.opcode);
            decision = instantiate(builder, tracer->stretch, op, origin);
        }
        i++;
    }
    return decision;
}

// Edges.

static Block *block_at(Tracer *tracer, uint32_t address) {
    Block *block = block_cache_get(tracer->cache, address);
    tracer->failed |= !block;
    return block;
}

static UnitEdge edge_for(Tracer *tracer, const Successor *way) {
    UnitEdge edge = {WAY_OUT, way->is_mid_packet, .trace = NO_TRACE, .count = way->count,
                     .cost = tracer->builder.cost + way->cost};
    if (tracer->unit->target.counts_exits) edge.op = way->exit;
    if (way->segment != NO_SEGMENT)
        edge.way = WAY_TO_TRACE, edge.trace = tracer->traces[way->segment];
    else if (way->address != NO_ADDRESS)
        edge.block = block_at(tracer, way->address);
    return edge;
}

static UnitEdge taken_edge(Tracer *tracer, const Segment *segment, Ref target) {
    const Row *row = segment_branch(segment);
    Successor way = segment->taken;
    Jump *jump = counted_jump(segment);
    if (!is_direct(segment)) way.address = NO_ADDRESS;
    if (way.address == NO_ADDRESS || (jump && jump->kind != EDGE_JUMP)) way.segment = NO_SEGMENT;
    UnitEdge edge = edge_for(tracer, &way);
    edge.jump = jump;
    if (way.address == NO_ADDRESS) edge.target = target;
    if (row_returns(row, segment->block->head.body[segment->end - 1].slot)) edge.way = WAY_RETURN;
    if (!segment->returned.exists) return edge;
    edge.way = WAY_CALL;
    edge.after = block_at(tracer, segment->returned.address);
    if (segment->returned.segment != NO_SEGMENT) edge.trace = tracer->traces[segment->returned.segment];
    return edge;
}

// The colder way leaves the trace. The hotter one goes on in it, or ends it.
static void build_ways(Tracer *tracer, const Segment *segment, Decision decision, bool ends_trace) {
    TraceBuilder *builder = &tracer->builder;
    const Condition always = {0};
    if (ends_trace) stretch_close(tracer->stretch, false); // a branch has seen to that otherwise
    if (is_taken_first(segment)) {
        if (segment->next.exists) builder_branch(builder, opposite(decision.taken), edge_for(tracer, &segment->next));
        Ref target =
            decision.target ? ir_given(builder->ir, decision.taken, decision.target) : ir_constant(builder->ir, 0);
        if (ends_trace) builder_branch(builder, always, taken_edge(tracer, segment, target));
    } else if (segment->next.exists) {
        if (segment->taken.exists)
            builder_branch(builder, decision.taken, taken_edge(tracer, segment, decision.target));
        if (ends_trace) builder_branch(builder, always, edge_for(tracer, &segment->next));
    } else {
        builder->op = &segment->block->head.body[segment->end];
        builder_branch(builder, always, builder_edge_to_interpreter(builder, WAY_HAND_OVER));
    }
}

static void build_trace(Tracer *tracer, unsigned index) {
    TraceBuilder *builder = &tracer->builder;
    JitUnit *unit = tracer->unit;
    unsigned at = tracer->heads[index];
    const Segment *head = &tracer->graph->segments[at];
    Trace *trace = &unit->traces[index];
    *trace = (Trace){
        .first = (Ref)unit->ir.count,
        .op = &head->block->head.body[head->first],
        .block = head->first == 0 ? head->block : NULL,
        .weight = 1 + head->taken.count + head->next.count,
        .loop_end = NO_TRACE,
    };
    builder_start(builder, unit);
    builder->op = trace->op;
    for (const Successor *way; has_room(tracer); at = (unsigned)way->segment) {
        const Segment *segment = &tracer->graph->segments[at];
        way = tracer->goes_on[at];
        build_ways(tracer, segment, build_ops(tracer, segment), !way);
        if (!way) break;
        if (!way->is_mid_packet) builder_end_packet(builder);
        builder->cost += way->cost;
    }
    trace->end = (Ref)unit->ir.count;
    trace->writes = builder->written;
}

bool build_traces(JitUnit *unit, const Graph *graph, BlockCache *cache, StretchBuilder *stretch) {
    Tracer tracer; // its tables are set as they are used
    tracer.unit = unit, tracer.graph = graph, tracer.cache = cache, tracer.failed = false;
    unit->trace_count = unit->edge_count = unit->check_count = unit->call_count = 0;
    tracer.stretch = stretch, stretch->builder = &tracer.builder, stretch->has_failed = false;
    memset(&unit->vectors, 0, offsetof(VectorCode, stretches));
    unit->ir.count = 1;
    unit->ir.last_store = 0;
    choose_traces(&tracer);
    for (unsigned i = 0; i < unit->trace_count && !tracer.failed; i++) build_trace(&tracer, i);
    stretch->builder = NULL;
    return !tracer.failed && !stretch->has_failed;
}
