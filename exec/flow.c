#include "exec/flow.h"

#include "exec/handlers.h"

#include <search.h>
#include <stdlib.h>

typedef struct Node {
    uint32_t address;
    uint64_t arrivals; // that are not yet among the packet's runs; it may be below zero for a while
    PacketTally *total;
} Node;

static int compare_nodes(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static Node *find_node(const Flow *flow, uint32_t address) {
    Node **found = tfind(&address, &flow->nodes, compare_nodes);
    return found ? *found : NULL;
}

static Node *get_node(Flow *flow, uint32_t address) {
    Node *node = find_node(flow, address);
    if (node) return node;
    node = malloc(sizeof *node);
    if (node) *node = (Node){.address = address};
    if (node && tsearch(node, &flow->nodes, compare_nodes)) return node;
    free(node);
    flow->tally->failed = true;
    return NULL;
}

void flow_add_packet(Flow *flow, const Packet *packet) {
    Node *node = get_node(flow, packet->address);
    if (node && !node->total) node->total = tally_packet(flow->tally, packet);
}

static Jump *make_jump(Flow *flow, uint32_t source, uint32_t target) {
    Tally *tally = flow->tally;
    if (tally->failed) return NULL;
    PacketTally *from = find_node(flow, source & -4)->total;
    Edge *edge = tally_edge(tally, from, source % 4, target);
    Jump *jump = edge ? malloc(sizeof *jump) : NULL;
    tally->failed |= !jump;
    if (!jump) return NULL;
    *jump = (Jump){
        .source = source,
        .target = target,
        .return_address = edge->kind == EDGE_CALL ? packet_next_address(&from->packet) : NO_ADDRESS,
        .kind = tally->options.times_calls ? edge->kind : EDGE_JUMP,
        .edge = edge,
        .flow = flow,
        .tally = tally,
    };
    return jump;
}

// Moves the jump to the front of its bucket, where flow_find looks.
static Jump *find_slowly(Flow *flow, uint32_t source, uint32_t target) {
    Jump **bucket = flow_bucket(flow, source, target), **place = bucket, *jump;
    while ((jump = *place) != &flow->nowhere && (jump->source != source || jump->target != target)) place = &jump->next;
    if (jump != &flow->nowhere)
        *place = jump->next;
    else if (!(jump = make_jump(flow, source, target)))
        return &flow->nowhere;
    jump->next = *bucket;
    return *bucket = jump;
}

Flow *flow_create(Tally *tally) {
    Flow *flow = malloc(sizeof *flow);
    if (!flow) return NULL;
    *flow = (Flow){.find_slowly = find_slowly, .nowhere = {.source = UINT32_MAX, .flow = flow}, .tally = tally};
    for (unsigned i = 0; i < FLOW_BUCKETS; i++) flow->buckets[i] = &flow->nowhere;
    return flow;
}

Op flow_branch_op(Flow *flow, const Packet *packet, unsigned index, uint32_t target) {
    return (Op){.link = (Op *)find_slowly(flow, packet->address + index, target)};
}

static Leave run_not_taken(HANDLER_PARAMETERS) {
    (void)cpu, (void)op, (void)meter, (void)map;
    return LEAVE_WARM;
}

// With an empty meter, a branch that is taken comes straight back, having set PC.
static __attribute__((noinline)) Leave run_alone(Cpu *cpu, const Op *branch, const FastMap *map) {
    Op ops[] = {branch[0], {.cost = 1, .target = branch[1].target}, {.run = run_not_taken}};
    return ops->run(cpu, ops, 0, map);
}

// So the handlers of branches need know nothing about counting.
Leave run_counted_branch(HANDLER_PARAMETERS) {
    Op *branch = op + 1, *exit = op + 2;
    Leave why = run_alone(cpu, branch, map);
    if (why == LEAVE_SLOW_PATH) TAIL_CALL run_slow_path(cpu, branch, meter, map);
    if (why == LEAVE_WARM) CONTINUE_AT(exit + 1);
    uint32_t target = cpu->reg[REG_PC];
    flow_take(flow_find(op_jump(op), target), meter - exit->cost, cpu->reg[REG_SP]);
    if (why == LEAVE_LOOKUP) TAKE_EXIT(exit);
    JUMP_THROUGH_CACHE(exit, target);
}

static void arrive(Node *node, uint64_t count) {
    if (node) node->arrivals += count;
}

void flow_start(Flow *flow, const Cpu *cpu) {
    arrive(get_node(flow, cpu->reg[REG_PC]), 1);
    flow->tally->stack.time += (uint64_t)(cpu->runner.meter >> METER_PACKET_SHIFT);
}

void flow_stop(Flow *flow, const Cpu *cpu) {
    arrive(get_node(flow, cpu->reg[REG_PC]), -1);
    flow->tally->stack.time -= (uint64_t)(cpu->runner.meter >> METER_PACKET_SHIFT);
}

static void settle_jump(Flow *flow, const Jump *jump) {
    const Packet *from = &find_node(flow, jump->source & -4)->total->packet;
    jump->edge->count += jump->count;
    arrive(find_node(flow, jump->target), jump->count);
    arrive(find_node(flow, packet_next_address(from)), -jump->count);
}

static void settle_node(const void *place, VISIT visit, void *flow) {
    Node *node = *(Node *const *)place;
    if ((visit != postorder && visit != leaf) || !node->total || !node->arrivals) return;
    node->total->runs += node->arrivals;
    arrive(find_node(flow, packet_next_address(&node->total->packet)), node->arrivals);
    node->arrivals = 0;
}

void flow_destroy(Flow *flow) {
    if (!flow) return;
    for (unsigned i = 0; i < FLOW_BUCKETS; i++) {
        for (Jump *jump = flow->buckets[i], *next; jump != &flow->nowhere; jump = next) {
            next = jump->next;
            settle_jump(flow, jump);
            free(jump);
        }
    }
    twalk_r(flow->nodes, settle_node, flow);
    twalk_r(flow->nodes, settle_node, flow); // for code that runs over the end of memory
    tdestroy(flow->nodes, free);
    free(flow);
}
