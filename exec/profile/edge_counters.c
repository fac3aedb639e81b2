#include "exec/profile/edge_counters.h"

#include <stdlib.h>

typedef struct Node {
    uint64_t arrivals; // that are not yet among the packet's runs; it may be below zero for a while
    PacketProfile *total;
    Jump *jumps;
} Node;

// NULL where no packet can be, or for lack of memory.
static Node *get_node(EdgeCounters *counters, uint32_t address) {
    if (address % 4) return NULL;
    Node *node = address_map_slot(&counters->nodes, address);
    counters->profile->failed |= !node;
    return node;
}

void edge_counters_add_packet(EdgeCounters *counters, const Packet *packet) {
    Node *node = get_node(counters, packet->address);
    if (node && !node->total) node->total = profile_packet(counters->profile, packet);
}

static Jump *make_jump(EdgeCounters *counters, PacketProfile *from, uint32_t source, uint32_t target) {
    Profile *profile = counters->profile;
    Edge *edge = profile_edge(profile, from, source % 4, target);
    Jump *jump = edge ? address_map_allocate(&counters->nodes, sizeof *jump) : NULL;
    profile->failed |= !jump;
    if (!jump) return NULL;
    *jump = (Jump){
        .source = source,
        .target = target,
        .return_address = edge->kind == EDGE_CALL ? profile_next_address(from) : NO_ADDRESS,
        .kind = profile->options.times_calls ? edge->kind : EDGE_JUMP,
        .edge = edge,
        .counters = counters,
        .recent = &jump->only_recent,
        .only_recent = jump,
    };
    return jump;
}

// Adds to *made if the jump is new.
static Jump *find_in_tree(EdgeCounters *counters, uint32_t source, uint32_t target, uint32_t *made) {
    if (counters->profile->failed) return &counters->nowhere;
    Node *node = get_node(counters, source & -4);
    Jump **place = &node->jumps;
    for (uint32_t key = target / 4; *place && ((*place)->source != source || (*place)->target != target); key /= 2)
        place = &(*place)->below[key % 2];
    if (*place) return *place;
    ++*made;
    return (*place = make_jump(counters, node->total, source, target)) ?: &counters->nowhere;
}

// A cache grows once it has missed more often than it has entries, for as long as it is not far larger than its use.
static void grow_recent(Jump *sibling) {
    enum { MOST_ENTRIES = 1 << 12, ENTRIES_PER_JUMP = 16 };
    size_t entries = sibling->recent_mask + 1U;
    if (entries == MOST_ENTRIES || entries > ENTRIES_PER_JUMP * (sibling->found + 1ULL) || ++sibling->misses <= entries)
        return;
    entries *= 4;
    Jump **recent = (Jump **)address_map_allocate(&sibling->counters->nodes, entries * sizeof(Jump *));
    if (!recent) return;
    for (size_t i = 0; i < entries; i++) recent[i] = sibling;
    sibling->recent = recent, sibling->recent_mask = entries - 1, sibling->misses = 0;
}

static Jump *find_slowly(const Jump *constant, uint32_t target) {
    Jump *sibling = (Jump *)constant, *jump = find_in_tree(sibling->counters, sibling->source, target, &sibling->found);
    grow_recent(sibling);
    return *edge_counters_recent(sibling, target) = jump;
}

EdgeCounters *edge_counters_create(Profile *profile) {
    EdgeCounters *counters = malloc(sizeof *counters);
    if (!counters) return NULL;
    Jump *nowhere = &counters->nowhere;
    *counters =
        (EdgeCounters){.find_slowly = find_slowly,
                       .nowhere = {.counters = counters, .recent = &nowhere->only_recent, .only_recent = nowhere},
                       .profile = profile,
                       .nodes.slot_bytes = sizeof(Node)};
    return counters;
}

Jump *edge_counters_jump(EdgeCounters *counters, const Packet *packet, unsigned index, uint32_t target) {
    return find_in_tree(counters, packet->address + index, target, &(uint32_t){0});
}

static void arrive(Node *node, uint64_t count) {
    if (node) node->arrivals += count;
}

void edge_counters_start(EdgeCounters *counters, const Cpu *cpu) {
    arrive(get_node(counters, cpu->reg[REG_PC]), 1);
    counters->profile->stack.time += (uint64_t)(cpu->runner.fuel >> FUEL_PACKET_SHIFT);
}

void edge_counters_stop(EdgeCounters *counters, const Cpu *cpu) {
    arrive(get_node(counters, cpu->reg[REG_PC]), -1);
    counters->profile->stack.time -= (uint64_t)(cpu->runner.fuel >> FUEL_PACKET_SHIFT);
}

static void settle_tree(EdgeCounters *counters, const Node *from, const Jump *jump) {
    if (!jump) return;
    for (unsigned side = 0; side < 2; side++) settle_tree(counters, from, jump->below[side]);
    if (!jump->count) return;
    jump->edge->count += jump->count;
    arrive(get_node(counters, jump->target), jump->count);
    arrive(get_node(counters, profile_next_address(from->total)), -jump->count);
}

static void settle_jumps(void *counters, void *slot) { settle_tree(counters, slot, ((const Node *)slot)->jumps); }

static void settle_node(void *counters, void *slot) {
    Node *node = slot;
    if (!node->total || !node->arrivals) return;
    node->total->runs += node->arrivals;
    arrive(get_node(counters, profile_next_address(node->total)), node->arrivals);
    node->arrivals = 0;
}

void edge_counters_destroy(EdgeCounters *counters) {
    if (!counters) return;
    address_map_visit(&counters->nodes, settle_jumps, counters);
    address_map_visit(&counters->nodes, settle_node, counters);
    address_map_visit(&counters->nodes, settle_node, counters); // for code that runs over the end of memory
    address_map_release(&counters->nodes);
    free(counters);
}
