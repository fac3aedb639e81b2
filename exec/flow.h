// How fast code counts. It notes only the branches that it takes, and where it starts and stops; since whatever enters
// a packet must leave it, every packet's count follows from those. One flow serves one block cache, within which an
// address always means the same packet.
#pragma once

#include "exec/tallying.h"
#include "exec/threaded.h"

enum { FLOW_BUCKETS = 1 << 13 };

// An Edge, as one flow sees it.
typedef struct Jump {
    uint64_t count;
    uint32_t source; // the packet's address plus the branch's number
    uint32_t target;
    uint32_t return_address;
    EdgeKind kind; // EDGE_JUMP unless calls are timed
    Edge *edge;
    struct Flow *flow;
    Tally *tally;
    struct Jump *below[2]; // in its packet's tree, which branches on one bit of the target after another
} Jump;

typedef struct Flow {
    Jump *buckets[FLOW_BUCKETS]; // the one that was found last in each, or `nowhere`
    Jump *(*find_slowly)(struct Flow *flow, uint32_t source, uint32_t target);
    Jump nowhere;
    Tally *tally;
    AddressMap nodes;
} Flow;

Flow *flow_create(Tally *tally); // NULL if the host is out of memory
void flow_destroy(Flow *flow);   // and add its counts to the tally

// Every packet that fast code may run must be added.
void flow_add_packet(Flow *flow, const Packet *packet);

// The op to put before branch number `index` of such a packet, whose target is certain, likely, or else NO_ADDRESS.
Op flow_branch_op(Flow *flow, const Packet *packet, unsigned index, uint32_t target);
Handler run_counted_branch;
static inline Jump *op_jump(const Op *op) { return (Jump *)op->link; }

// Around each run of fast code, with its meter.
void flow_start(Flow *flow, const Cpu *cpu);
void flow_stop(Flow *flow, const Cpu *cpu);

INLINE Jump **flow_bucket(Flow *flow, uint32_t source, uint32_t target) {
    return &flow->buckets[(target / 4 + source * 37) % FLOW_BUCKETS];
}

// The jump of the same branch as `sibling` to another target.
INLINE Jump *flow_find(const Jump *sibling, uint32_t target) {
    Flow *flow = sibling->flow;
    Jump *jump = *flow_bucket(flow, sibling->source, target);
    if (LIKELY(jump->source == sibling->source) && LIKELY(jump->target == target)) return jump;
    return flow->find_slowly(flow, sibling->source, target);
}

// `meter` has paid for the packet that branches.
INLINE void flow_take(Jump *jump, Meter meter, uint32_t stack_pointer) {
    jump->count++;
    if (jump->kind == EDGE_JUMP) return;
    uint64_t time = jump->tally->stack.time - (uint64_t)(meter >> METER_PACKET_SHIFT);
    tally_follow(jump->tally, jump->kind, jump->target,
                 (OpenCall){jump->edge, time, jump->return_address, stack_pointer});
}
