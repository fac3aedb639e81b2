// The engines' side of a profile. What is in line here becomes part of compiled code, which can reach the rest only
// through pointers.
#pragma once

#include "exec/profile/counts.h"
#include "exec/cpu/observer.h"
#include "exec/isa/semantics.h"
#include "base/address_map.h"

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
    uint64_t time; // the packets that the thread has run; in fast code, what that will be when the fuel reads 0
} CallStack;

struct Profile {
    CallStack stack; // the current thread's, whose place in `stacks` is stale
    void (*follow_slowly)(Profile *profile, OpenCall taken);
    ProfileOptions options;
    CallStack *stacks;
    unsigned thread, thread_count;
    size_t packet_count;
    AddressMap packets;   // of pointers to PacketProfile
    bool failed;          // for lack of memory
    bool cut_calls_short; // at MAX_STACK_CALLS
};

// These two give NULL after setting Profile.failed.
PacketProfile *profile_packet(Profile *profile, const Packet *packet);
Edge *profile_edge(Profile *profile, PacketProfile *from, unsigned branch, uint32_t target);

bool profile_add_stack(Profile *profile); // for one more thread
void profile_follow_slowly(Profile *profile, OpenCall taken);
void profile_switch_thread(Profile *profile, unsigned thread);

// Counts a packet that the reference engine has committed.
void profile_step(Profile *profile, const Cpu *cpu, const PacketRecord *record);

// A call takes the costs off when it starts, and adds them when it ends.
void profile_add_costs(const Profile *profile, const Edge *edge, int sign);

INLINE void start_call(Profile *profile, OpenCall call) {
    *++profile->stack.top = call;
    if (UNLIKELY(call.edge->costs)) profile_add_costs(profile, call.edge, -1);
}

INLINE void end_top_call(Profile *profile, uint64_t time) {
    const OpenCall *call = profile->stack.top--;
    call->edge->inclusive += time - call->start;
    if (UNLIKELY(call->edge->costs)) profile_add_costs(profile, call->edge, 1);
}

// Keeps the call stack in step with a branch other than an EDGE_JUMP, described as if it were a call.
INLINE void profile_follow(Profile *profile, EdgeKind kind, uint32_t target, OpenCall taken) {
    CallStack *stack = &profile->stack;
    if (kind == EDGE_RETURN && LIKELY(stack->top->return_address == target) && LIKELY(target != NO_ADDRESS))
        end_top_call(profile, taken.start);
    else if (kind != EDGE_RETURN && LIKELY(stack->top != stack->last))
        start_call(profile, taken);
    else
        profile->follow_slowly(profile, taken);
}
