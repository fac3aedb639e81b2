#include "exec/jit/traces.h"

#include "exec/jit/hooks.h"
#include "exec/jit/ops.h"
#include "exec/jit/unroll.h"
#include "exec/profile/edge_counters.h"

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
    const Segment *loop_ends[UNIT_MAX_TRACES]; // of one that may be unrolled, whose plain copy is the next; or NULL
    int16_t trace;                             // that is being built
} Tracer;

// Choosing the traces.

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

static bool is_vector_loop(const Tracer *tracer, unsigned head, const Segment *last) {
    return last->taken.exists && last->taken.segment == (int)head && is_taken_first(last) && is_direct(last) &&
           !counted_jump(last) && tracer->graph->segments[head].block->has_vectors &&
           !tracer->unit->target.counts_exits;
}

static void choose_traces(Tracer *tracer) {
    const Graph *graph = tracer->graph;
    JitUnit *unit = tracer->unit;
    for (unsigned i = 0; i < graph->segment_count; i++) tracer->traces[i] = NO_TRACE;
    for (unsigned i = 0, spare = UNIT_MAX_TRACES - graph->segment_count; i < graph->order_count; i++) {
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
        bool has_copy = spare && is_vector_loop(tracer, graph->order[i], &graph->segments[at]);
        tracer->loop_ends[unit->trace_count++] = has_copy ? &graph->segments[at] : NULL;
        if (!has_copy) continue;
        spare--;
        tracer->heads[unit->trace_count] = graph->order[i];
        tracer->loop_ends[unit->trace_count++] = NULL;
    }
}

// Edges.

static Block *block_at(Tracer *tracer, uint32_t address) {
    Block *block = block_cache_get(tracer->cache, address);
    tracer->failed |= !block;
    return block;
}

static UnitEdge edge_for(Tracer *tracer, const Successor *way) {
    UnitEdge edge = {WAY_OUT,
                     way->is_mid_packet,
                     .trace = NO_TRACE,
                     .count = way->count,
                     .cost = tracer->builder.cost + way->cost,
                     .timed = way->timed};
    if (tracer->unit->target.counts_exits) edge.op = way->exit;
    if (way->segment == tracer->heads[tracer->trace]) // a plain copy keeps to itself
        edge.way = WAY_TO_TRACE, edge.trace = tracer->trace;
    else if (way->segment != NO_SEGMENT)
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

// With several `copies` of a loop, all but the last are taken to go on, or else the next trace runs in their place.
static void build_segments(Tracer *tracer, unsigned copies) {
    TraceBuilder *builder = &tracer->builder;
    if (copies > 1) stretch_open(tracer->stretch, (int16_t)(tracer->trace + 1));
    for (unsigned at = tracer->heads[tracer->trace]; unit_has_room(tracer->stretch) && !tracer->failed;) {
        const Segment *segment = &tracer->graph->segments[at];
        const Successor *way = tracer->goes_on[at];
        bool repeats = !way && --copies;
        Decision decision = build_ops(tracer->stretch, segment, repeats);
        if (repeats && builder->fallback != NO_TRACE)
            builder_assume(builder, decision.taken), way = &segment->taken;
        else
            build_ways(tracer, segment, decision, !way);
        if (!way) break;
        build_passage(builder, way->timed);
        if (!way->is_mid_packet) builder_end_packet(builder);
        builder->cost += way->cost;
        at = (unsigned)way->segment;
    }
}

// With no copies it only leads to the next.
static void build_trace(Tracer *tracer, unsigned index, unsigned copies) {
    TraceBuilder *builder = &tracer->builder;
    JitUnit *unit = tracer->unit;
    const Segment *head = &tracer->graph->segments[tracer->heads[index]];
    Trace *trace = &unit->traces[index];
    *trace = (Trace){
        .first = (Ref)unit->ir.count,
        .op = &head->block->head.body[head->first],
        .block = head->first == 0 && tracer->traces[tracer->heads[index]] == (int)index ? head->block : NULL,
        .weight = 1 + head->taken.count + head->next.count,
        .loop_end = NO_TRACE,
    };
    tracer->trace = (int16_t)index;
    builder_start(builder, unit);
    builder->op = trace->op;
    if (copies)
        build_segments(tracer, copies);
    else
        builder_branch(builder, (Condition){0}, (UnitEdge){WAY_TO_TRACE, .trace = (int16_t)(index + 1)});
    trace->end = (Ref)unit->ir.count;
    trace->writes = builder->written;
    tracer->failed |= tracer->stretch->has_failed;
}

bool build_traces(JitUnit *unit, const Graph *graph, BlockCache *cache, StretchBuilder *stretch) {
    Tracer tracer; // its tables are set as they are used
    tracer.unit = unit, tracer.graph = graph, tracer.cache = cache, tracer.failed = false;
    unit->trace_count = unit->edge_count = unit->check_count = unit->call_count = unit->hook_count = 0;
    tracer.stretch = stretch, stretch->builder = &tracer.builder, stretch->has_failed = false;
    memset(&unit->vectors, 0, offsetof(VectorCode, stretches));
    unit->ir.count = 1;
    unit->ir.last_store = 0;
    choose_traces(&tracer);
    for (unsigned i = 0; i < unit->trace_count && !tracer.failed; i++) {
        const Segment *loop_end = tracer.loop_ends[i];
        build_trace(&tracer, i + !!loop_end, 1);
        if (loop_end && !tracer.failed) build_trace(&tracer, i, copies_to_unroll(unit, &unit->traces[i + 1], loop_end));
        i += !!loop_end;
    }
    stretch->builder = NULL;
    return !tracer.failed;
}
