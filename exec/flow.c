#include "exec/flow.h"

#include "exec/handlers.h"

#include <stdlib.h>

typedef struct Node {
    uint64_t arrivals; // that are not yet among the packet's runs; it may be below zero for a while
    PacketTally *total;
    Jump *jumps;
} Node;

// NULL where no packet can be, or for lack of memory.
static Node *get_node(Flow *flow, uint32_t address) {
    if (address % 4) return NULL;
    Node *node = address_map_slot(&flow->nodes, address);
    flow->tally->failed |= !node;
    return node;
}

void flow_add_packet(Flow *flow, const Packet *packet) {
    Node *node = get_node(flow, packet->address);
    if (node && !node->total) node->total = tally_packet(flow->tally, packet);
}

static Jump *make_jump(Flow *flow, PacketTally *from, uint32_t source, uint32_t target) {
    Tally *tally = flow->tally;
    Edge *edge = tally_edge(tally, from, source % 4, target);
    Jump *jump = edge ? address_map_allocate(&flow->nodes, sizeof *jump) : NULL;
    tally->failed |= !jump;
    if (!jump) return NULL;
    *jump = (Jump){
        .source = source,
        .target = target,
        .return_address = edge->kind == EDGE_CALL ? tally_next_address(from) : NO_ADDRESS,
        .kind = tally->options.times_calls ? edge->kind : EDGE_JUMP,
        .edge = edge,
        .flow = flow,
        .tally = tally,
    };
    return jump;
}

// Puts the jump in its bucket, where flow_find looks.
static Jump *find_slowly(Flow *flow, uint32_t source, uint32_t target) {
    if (flow->tally->failed) return &flow->nowhere;
    Node *node = get_node(flow, source & -4);
    Jump **place = &node->jumps;
    for (uint32_t key = target / 4; *place && ((*place)->source != source || (*place)->target != target); key /= 2)
        place = &(*place)->below[key % 2];
    if (!*place && !(*place = make_jump(flow, node->total, source, target))) return &flow->nowhere;
    return *flow_bucket(flow, source, target) = *place;
}

Flow *flow_create(Tally *tally) {
    Flow *flow = malloc(sizeof *flow);
    if (!flow) return NULL;
    *flow = (Flow){.find_slowly = find_slowly,
                   .nowhere = {.source = UINT32_MAX, .flow = flow},
                   .tally = tally,
                   .nodes.slot_bytes = sizeof(Node)};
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

static void settle_tree(Flow *flow, const Node *from, const Jump *jump) {
    if (!jump) return;
    for (unsigned side = 0; side < 2; side++) settle_tree(flow, from, jump->below[side]);
    if (!jump->count) return;
    jump->edge->count += jump->count;
    arrive(get_node(flow, jump->target), jump->count);
    arrive(get_node(flow, tally_next_address(from->total)), -jump->count);
}

static void settle_jumps(void *flow, void *slot) { settle_tree(flow, slot, ((const Node *)slot)->jumps); }

static void settle_node(void *flow, void *slot) {
    Node *node = slot;
    if (!node->total || !node->arrivals) return;
    node->total->runs += node->arrivals;
    arrive(get_node(flow, tally_next_address(node->total)), node->arrivals);
    node->arrivals = 0;
}

void flow_destroy(Flow *flow) {
    if (!flow) return;
    address_map_visit(&flow->nodes, settle_jumps, flow);
    address_map_visit(&flow->nodes, settle_node, flow);
    address_map_visit(&flow->nodes, settle_node, flow); // for code that runs over the end of memory
    address_map_release(&flow->nodes);
    free(flow);
}
