// The engines' side of a tally. What is in line here becomes part of compiled code, which can reach the rest only
// through pointers.
#pragma once

#include "exec/address_map.h"
#include "exec/observer.h"
#include "exec/semantics.h"
#include "exec/tally.h"

enum { NO_ADDRESS = 1 }; // where no packet can be

typedef struct OpenCall {
    Edge *edge;
    uint64_t start;
    uint32_t return_address; // NO_ADDRESS for a tail call, which ends with the call below it
    uint32_t stack_pointer;
} OpenCall;

// A thread's calls that have not returned. The first is a sentinel that never does.
typedef struct CallStack {
    OpenCall *first, *top, *last;
    uint64_t time; // the packets that the thread has run; in fast code, what that will be when the meter reads 0
} CallStack;

struct Tally {
    CallStack stack; // the current thread's, whose place in `stacks` is stale
    void (*follow_slowly)(Tally *tally, OpenCall taken);
    TallyOptions options;
    CallStack *stacks;
    unsigned thread, thread_count;
    size_t packet_count;
    AddressMap packets; // of pointers to PacketTally
    void *edges;        // for tsearch, since one indirect branch may have any number
    bool failed;        // for lack of memory
};

// These two give NULL after setting Tally.failed.
PacketTally *tally_packet(Tally *tally, const Packet *packet);
Edge *tally_edge(Tally *tally, PacketTally *from, unsigned branch, uint32_t target);

void tally_switch_thread(Tally *tally, unsigned thread);

// Counts a packet that the reference engine has committed.
void tally_step(Tally *tally, const Cpu *cpu, const PacketRecord *record);

INLINE void end_top_call(CallStack *stack, uint64_t time) {
    stack->top->edge->inclusive += time - stack->top->start;
    stack->top--;
}

// Keeps the call stack in step with a branch other than an EDGE_JUMP, described as if it were a call.
INLINE void tally_follow(Tally *tally, EdgeKind kind, uint32_t target, OpenCall taken) {
    CallStack *stack = &tally->stack;
    if (kind == EDGE_RETURN && LIKELY(stack->top->return_address == target) && LIKELY(target != NO_ADDRESS))
        end_top_call(stack, taken.start);
    else if (kind != EDGE_RETURN && LIKELY(stack->top != stack->last))
        *++stack->top = taken;
    else
        tally->follow_slowly(tally, taken);
}
