// How fast code counts. It notes only the branches that it takes, and where it starts and stops; since whatever enters
// a packet must leave it, every packet's count follows from those. One set serves one block cache, within which an
// address always means the same packet.
#pragma once

#include "exec/profile/recording.h"
#include "exec/translate/op.h"

// An Edge, as one set of counters sees it.
typedef struct Jump {
    uint64_t count;
    uint32_t source; // the packet's address plus the branch's number
    uint32_t target;
    uint32_t return_address;
    EdgeKind kind; // EDGE_JUMP unless calls are timed
    Edge *edge;
    struct EdgeCounters *counters;
    // A cache of the same branch's jumps, by target. It grows with them, so a large program has no more misses.
    struct Jump **recent, *only_recent;
    uint16_t recent_mask, misses;
    uint32_t found;        // how many jumps were first made through it
    struct Jump *below[2]; // in its packet's tree, which branches on one bit of the target after another
} Jump;

typedef struct EdgeCounters {
    Jump *(*find_slowly)(const Jump *sibling, uint32_t target);
    Jump nowhere;
    Profile *profile;
    AddressMap nodes;
} EdgeCounters;

EdgeCounters *edge_counters_create(Profile *profile); // NULL if the host is out of memory
void edge_counters_destroy(EdgeCounters *counters);   // and add its counts to the profile

// Every packet that fast code may run must be added.
void edge_counters_add_packet(EdgeCounters *counters, const Packet *packet);

// For branch number `index` of such a packet, whose target is certain, likely, or else NO_ADDRESS.
Jump *edge_counters_jump(EdgeCounters *counters, const Packet *packet, unsigned index, uint32_t target);

// Around each run of fast code, with its fuel.
void edge_counters_start(EdgeCounters *counters, const Cpu *cpu);
void edge_counters_stop(EdgeCounters *counters, const Cpu *cpu);

INLINE Jump **edge_counters_recent(const Jump *sibling, uint32_t target) {
    const uint32_t golden_ratio = 0x9e3779b9;
    return &sibling->recent[target * golden_ratio >> 16 & sibling->recent_mask];
}

// The jump of the same branch as `sibling` to another target.
INLINE Jump *edge_counters_find(const Jump *sibling, uint32_t target) {
    Jump *jump = *edge_counters_recent(sibling, target);
    return LIKELY(jump->target == target) ? jump : sibling->counters->find_slowly(sibling, target);
}

// `fuel` has paid for the packet that branches.
INLINE void edge_counters_take(Jump *jump, Fuel fuel, uint32_t stack_pointer) {
    jump->count++;
    if (jump->kind == EDGE_JUMP) return;
    Profile *profile = jump->counters->profile;
    uint64_t time = profile->stack.time - (uint64_t)(fuel >> FUEL_PACKET_SHIFT);
    profile_follow(profile, jump->kind, jump->target,
                   (OpenCall){jump->edge, time, jump->return_address, stack_pointer});
}
