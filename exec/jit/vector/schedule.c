#include "exec/jit/vector/schedule.h"

#include "exec/jit/vector/shuffles.h"

#include <string.h>

// Which nodes are needed.

static bool is_shuffle(const Scheduler *scheduler, Part part) { return scheduler->dag->nodes[part].op == V_SHUFFLE; }

static void mark_live(Scheduler *scheduler, Part part) {
    const PartNode *node = &scheduler->dag->nodes[part];
    if (scheduler->states[part].is_live) return;
    scheduler->states[part].is_live = true;
    for (unsigned i = 0; i < operand_count(node->op); i++) mark_live(scheduler, node->operands[i]);
}

enum { SHARES = 8 }; // of an instruction

// A shuffle can take its bytes from those before it, or from where they took them. In a network of permutes each part
// feeds as many as it is fed by, so it bears the mean cost of those that are there only for it.
static unsigned choose_sources(Scheduler *scheduler, Part shuffle, const Source **chosen) {
    Dag *dag = scheduler->dag;
    const Source *deep = deep_sources(dag, shuffle), *near = near_sources(dag, shuffle), *unused;
    unsigned earlier = 0;
    for (unsigned i = 0; i < dag->width; i++) {
        struct NodeState *state = &scheduler->states[source_part(near[i])];
        if (state->is_live || !is_shuffle(scheduler, source_part(near[i]))) continue;
        if (!state->cost) state->cost = (uint16_t)(1 + choose_sources(scheduler, source_part(near[i]), &unused));
        earlier += state->cost - 1U;
    }
    unsigned direct = SHARES * shuffle_cost(dag, deep), indirect = earlier / dag->width;
    bool may_differ = direct > indirect && memcmp(deep, near, dag->width * sizeof(Source)) != 0;
    indirect = may_differ ? indirect + SHARES * shuffle_cost(dag, near) : direct;
    *chosen = direct <= indirect ? deep : near;
    return direct <= indirect ? direct : indirect;
}

static void lower_shuffles(Scheduler *scheduler) {
    Dag *dag = scheduler->dag;
    unsigned cleared = dag->count;
    for (Part part = (Part)dag->count; part-- && !dag->is_full;) {
        if (!scheduler->states[part].is_live || !is_shuffle(scheduler, part)) continue;
        const Source *sources = deep_sources(dag, part);
        if (memcmp(sources, near_sources(dag, part), dag->width * sizeof(Source)) != 0)
            choose_sources(scheduler, part, &sources);
        dag->nodes[part] = (PartNode){V_COPY, .a = lower_shuffle(dag, sources)};
        for (; cleared < dag->count; cleared++) scheduler->states[cleared] = (struct NodeState){0};
        mark_live(scheduler, dag->nodes[part].a);
    }
}

// Their order.

static Part original(const Dag *dag, Part part) {
    while (dag->nodes[part].op == V_COPY) part = dag->nodes[part].a;
    return part;
}

static void place_root(Scheduler *scheduler, Root *root);

static Part append(Scheduler *scheduler, PartNode node) {
    VectorCode *code = scheduler->code;
    Stretch *stretch = &code->stretches[code->stretch_count];
    Dag *dag = scheduler->dag;
    dag->is_full |= stretch->count == STRETCH_MAX_NODES || code->node_count == UNIT_MAX_PARTS ||
                    code->constant_bytes == UNIT_CONSTANT_BYTES;
    if (dag->is_full) return 0;
    if (node.op == V_CONSTANT) {
        memcpy(code->constants + code->constant_bytes, dag->pool + node.offset, dag->width);
        node.offset = (int32_t)code->constant_bytes;
        code->constant_bytes += dag->width;
    }
    code->nodes[code->node_count++] = node;
    return (Part)stretch->count++;
}

// Gives its index in the code. A value is stored as soon as it is made, so that it need not be kept for that.
static Part place(Scheduler *scheduler, Part part) {
    part = original(scheduler->dag, part);
    struct NodeState *state = &scheduler->states[part];
    if (state->place) return state->place - 1;
    PartNode node = scheduler->dag->nodes[part];
    for (unsigned i = 0; i < operand_count(node.op); i++) node.operands[i] = place(scheduler, node.operands[i]);
    state->place = append(scheduler, node) + 1;
    for (unsigned next = scheduler->hurries ? state->stores : 0; next; next = scheduler->roots[next - 1].next)
        place_root(scheduler, &scheduler->roots[next - 1]);
    return state->place - 1;
}

static void place_root(Scheduler *scheduler, Root *root) {
    if (root->is_placed) return;
    root->is_placed = true;
    root->node.a = place(scheduler, root->node.a);
    append(scheduler, root->node);
}

static void find_slice(Scheduler *scheduler, Part part) {
    const PartNode *node = &scheduler->dag->nodes[part];
    if (scheduler->states[part].place || !operand_count(node->op) || scheduler->slice[part / 64] >> part % 64 & 1)
        return;
    scheduler->slice[part / 64] |= 1ULL << part % 64;
    for (unsigned i = 0; i < operand_count(node->op); i++) find_slice(scheduler, node->operands[i]);
}

// Within a slice the guest's own order stands.
static void place_slice(Scheduler *scheduler, Root *root) {
    if (root->is_placed) return;
    find_slice(scheduler, root->node.a);
    for (unsigned word = 0; 64 * word < scheduler->dag->count; word++)
        for (uint64_t *bits = &scheduler->slice[word]; *bits; *bits &= *bits - 1)
            place(scheduler, (Part)(64 * word + (unsigned)__builtin_ctzll(*bits)));
    place_root(scheduler, root);
}

// The same part of all registers makes one slice, as accumulators share their inputs.
static void place_registers(Scheduler *scheduler, unsigned root_count) {
    const Root *end = scheduler->roots + root_count;
    int32_t size = (int32_t)scheduler->dag->width << scheduler->takes_pairs, mask = 2 * MAX_PART_BYTES - size;
    for (int32_t offset = 0; offset < 2 * MAX_PART_BYTES; offset += size) {
        for (Root *root = scheduler->roots; root < end; root++)
            if (!root->is_placed && (root->node.offset & mask) == offset) find_slice(scheduler, root->node.a);
        for (Root *root = scheduler->roots; root < end; root++)
            if ((root->node.offset & mask) == offset) place_slice(scheduler, root);
    }
}

static bool is_next_part(const Dag *dag, const PartNode *store, const PartNode *next) {
    return store->op == V_STORE && next->base == store->base && next->offset == store->offset + (int32_t)dag->width;
}

bool schedule(Scheduler *scheduler, Dag *dag, Root *roots, unsigned root_count, bool in_order, VectorCode *code) {
    scheduler->dag = dag, scheduler->code = code, scheduler->roots = roots;
    memset(scheduler->states, 0, dag->count * sizeof *scheduler->states);
    memset(scheduler->slice, 0, sizeof scheduler->slice);
    for (unsigned i = 0; i < root_count; i++) mark_live(scheduler, roots[i].node.a);
    lower_shuffles(scheduler);
    if (dag->is_full) return false;
    for (unsigned i = root_count; i--;) {
        struct NodeState *state = &scheduler->states[original(dag, roots[i].node.a)];
        if (roots[i].node.op == V_STORE && (!in_order || roots[i].node.base == BASE_REGISTERS))
            roots[i].next = state->stores, state->stores = (uint16_t)(i + 1);
    }
    for (Root *root = roots; root < roots + root_count; root++) {
        scheduler->hurries = root->node.op == V_STORE;
        if (root->node.base == BASE_REGISTERS || root->is_placed) continue;
        if (scheduler->takes_pairs && root + 1 < roots + root_count && is_next_part(dag, &root->node, &root[1].node))
            find_slice(scheduler, root[1].node.a);
        place_slice(scheduler, root);
    }
    place_registers(scheduler, root_count);
    return !dag->is_full;
}
