// How fast code counts. It notes only the branches that it takes, and where it starts and stops; since whatever enters
// a packet must leave it, every packet's count follows from those. One set serves one block cache, within which an
// address always means the same packet.
#pragma once

#include "exec/profile/recording.h"
#include "exec/translate/op.h"

enum { EDGE_BUCKETS = 1 << 13 };

// An Edge, as one set of counters sees it.
typedef struct Jump {
    uint64_t count;
    uint32_t source; // the packet's address plus the branch's number
    uint32_t target;
    uint32_t return_address;
    EdgeKind kind; // EDGE_JUMP unless calls are timed
    Edge *edge;
    struct EdgeCounters *counters;
    Profile *profile;
    struct Jump *below[2]; // in its packet's tree, which branches on one bit of the target after another
} Jump;

typedef struct EdgeCounters {
    Jump *buckets[EDGE_BUCKETS]; // the one that was found last in each, or `nowhere`
    Jump *(*find_slowly)(struct EdgeCounters *counters, uint32_t source, uint32_t target);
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

INLINE Jump **edge_counters_bucket(EdgeCounters *counters, uint32_t source, uint32_t target) {
    return &counters->buckets[(target / 4 + source * 37) % EDGE_BUCKETS];
}

// The jump of the same branch as `sibling` to another target.
INLINE Jump *edge_counters_find(const Jump *sibling, uint32_t target) {
    EdgeCounters *counters = sibling->counters;
    Jump *jump = *edge_counters_bucket(counters, sibling->source, target);
    if (LIKELY(jump->source == sibling->source) && LIKELY(jump->target == target)) return jump;
    return counters->find_slowly(counters, sibling->source, target);
}

// `fuel` has paid for the packet that branches.
INLINE void edge_counters_take(Jump *jump, Fuel fuel, uint32_t stack_pointer) {
    jump->count++;
    if (jump->kind == EDGE_JUMP) return;
    uint64_t time = jump->profile->stack.time - (uint64_t)(fuel >> FUEL_PACKET_SHIFT);
    profile_follow(jump->profile, jump->kind, jump->target,
                   (OpenCall){jump->edge, time, jump->return_address, stack_pointer});
}
