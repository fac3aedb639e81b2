#include "exec/profile/edge_counters.h"

#include "exec/interp/handlers.h"

#include <stdlib.h>

typedef struct Node {
    uint64_t arrivals; // that are not yet among the packet's runs; it may be below zero for a while
    PacketProfile *total;
    Jump *jumps;
} Node;

// NULL where no packet can be, or for lack of memory.
static Node *get_node(EdgeCounters *flow, uint32_t address) {
    if (address % 4) return NULL;
    Node *node = address_map_slot(&flow->nodes, address);
    flow->profile->failed |= !node;
    return node;
}

void edge_counters_add_packet(EdgeCounters *flow, const Packet *packet) {
    Node *node = get_node(flow, packet->address);
    if (node && !node->total) node->total = profile_packet(flow->profile, packet);
}

static Jump *make_jump(EdgeCounters *flow, PacketProfile *from, uint32_t source, uint32_t target) {
    Profile *profile = flow->profile;
    Edge *edge = profile_edge(profile, from, source % 4, target);
    Jump *jump = edge ? address_map_allocate(&flow->nodes, sizeof *jump) : NULL;
    profile->failed |= !jump;
    if (!jump) return NULL;
    *jump = (Jump){
        .source = source,
        .target = target,
        .return_address = edge->kind == EDGE_CALL ? profile_next_address(from) : NO_ADDRESS,
        .kind = profile->options.times_calls ? edge->kind : EDGE_JUMP,
        .edge = edge,
        .flow = flow,
        .profile = profile,
    };
    return jump;
}

// Puts the jump in its bucket, where edge_counters_find looks.
static Jump *find_slowly(EdgeCounters *flow, uint32_t source, uint32_t target) {
    if (flow->profile->failed) return &flow->nowhere;
    Node *node = get_node(flow, source & -4);
    Jump **place = &node->jumps;
    for (uint32_t key = target / 4; *place && ((*place)->source != source || (*place)->target != target); key /= 2)
        place = &(*place)->below[key % 2];
    if (!*place && !(*place = make_jump(flow, node->total, source, target))) return &flow->nowhere;
    return *edge_counters_bucket(flow, source, target) = *place;
}

EdgeCounters *edge_counters_create(Profile *profile) {
    EdgeCounters *flow = malloc(sizeof *flow);
    if (!flow) return NULL;
    *flow = (EdgeCounters){.find_slowly = find_slowly,
                           .nowhere = {.source = UINT32_MAX, .flow = flow},
                           .profile = profile,
                           .nodes.slot_bytes = sizeof(Node)};
    for (unsigned i = 0; i < EDGE_BUCKETS; i++) flow->buckets[i] = &flow->nowhere;
    return flow;
}

Op edge_counters_branch_op(EdgeCounters *flow, const Packet *packet, unsigned index, uint32_t target) {
    return (Op){.link = (Op *)find_slowly(flow, packet->address + index, target)};
}

static BlockExit run_not_taken(HANDLER_PARAMETERS) {
    (void)cpu, (void)op, (void)fuel, (void)map;
    return EXIT_WARM;
}

// With an empty fuel, a branch that is taken comes straight back, having set PC.
static __attribute__((noinline)) BlockExit run_alone(Cpu *cpu, const Op *branch, const SoftTlb *map) {
    Op ops[] = {branch[0], {.cost = 1, .target = branch[1].target}, {.run = run_not_taken}};
    return ops->run(cpu, ops, 0, map);
}

// So the handlers of branches need know nothing about counting.
BlockExit run_counted_branch(HANDLER_PARAMETERS) {
    Op *branch = op + 1, *exit = op + 2;
    BlockExit why = run_alone(cpu, branch, map);
    if (why == EXIT_SLOW_PATH) TAIL_CALL run_slow_path(cpu, branch, fuel, map);
    if (why == EXIT_WARM) CONTINUE_AT(exit + 1);
    uint32_t target = cpu->reg[REG_PC];
    edge_counters_take(edge_counters_find(op_jump(op), target), fuel - exit->cost, cpu->reg[REG_SP]);
    if (why == EXIT_LOOKUP) TAKE_EXIT(exit);
    JUMP_THROUGH_CACHE(exit, target);
}

static void arrive(Node *node, uint64_t count) {
    if (node) node->arrivals += count;
}

void edge_counters_start(EdgeCounters *flow, const Cpu *cpu) {
    arrive(get_node(flow, cpu->reg[REG_PC]), 1);
    flow->profile->stack.time += (uint64_t)(cpu->runner.fuel >> FUEL_PACKET_SHIFT);
}

void edge_counters_stop(EdgeCounters *flow, const Cpu *cpu) {
    arrive(get_node(flow, cpu->reg[REG_PC]), -1);
    flow->profile->stack.time -= (uint64_t)(cpu->runner.fuel >> FUEL_PACKET_SHIFT);
}

static void settle_tree(EdgeCounters *flow, const Node *from, const Jump *jump) {
    if (!jump) return;
    for (unsigned side = 0; side < 2; side++) settle_tree(flow, from, jump->below[side]);
    if (!jump->count) return;
    jump->edge->count += jump->count;
    arrive(get_node(flow, jump->target), jump->count);
    arrive(get_node(flow, profile_next_address(from->total)), -jump->count);
}

static void settle_jumps(void *flow, void *slot) { settle_tree(flow, slot, ((const Node *)slot)->jumps); }

static void settle_node(void *flow, void *slot) {
    Node *node = slot;
    if (!node->total || !node->arrivals) return;
    node->total->runs += node->arrivals;
    arrive(get_node(flow, profile_next_address(node->total)), node->arrivals);
    node->arrivals = 0;
}

void edge_counters_destroy(EdgeCounters *flow) {
    if (!flow) return;
    address_map_visit(&flow->nodes, settle_jumps, flow);
    address_map_visit(&flow->nodes, settle_node, flow);
    address_map_visit(&flow->nodes, settle_node, flow); // for code that runs over the end of memory
    address_map_release(&flow->nodes);
    free(flow);
}
