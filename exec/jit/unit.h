// One compilation on its way: traces of nodes, and the edges between them and out of them.
//
// A trace is entered at its top and may be left at many exits. Values are in SSA form within a trace; between traces
// they pass as the guest's registers. Every exit sees all those registers, which is what keeps faults precise.
#pragma once

#include "exec/jit/vector/code.h"
#include "exec/translate/blocks.h"
#include "exec/hooks/hook.h"
#include "exec/cpu/inspector.h"
#include "base/host_level.h"

enum { TRACE_MAX_PACKETS = 160 };

// After so many bail-outs at one op, its code is made again: first with no guesses, then as a call of its handler.
enum { BAILOUTS_TO_DOUBT = 100, BAILOUTS_TO_CALL = 2 * BAILOUTS_TO_DOUBT };

__extension__ typedef unsigned __int128 SlotSet;

static inline SlotSet slot_bit(unsigned slot) { return (SlotSet)1 << slot; }
static inline unsigned first_slot(SlotSet set) {
    return (uint64_t)set ? (unsigned)__builtin_ctzll((uint64_t)set)
                         : 64 + (unsigned)__builtin_ctzll((uint64_t)(set >> 64));
}
#define TEMPORARY_SLOTS (-slot_bit(FIRST_SCALAR_TEMPORARY))
#define FOR_EACH_SLOT(slot, set)                                                     \
    for (SlotSet rest_##slot = (set), once_##slot = 1; once_##slot; once_##slot = 0) \
        for (unsigned slot; rest_##slot && (slot = first_slot(rest_##slot), true); rest_##slot &= rest_##slot - 1)

typedef enum EdgeWay {
    WAY_TO_TRACE,
    WAY_OUT,         // to the code of another block
    WAY_CALL,        // the same, with a guess at where it will come back
    WAY_RETURN,      //
    WAY_BAIL_OUT,    // to an op in the interpreter, because a check or a guess has failed
    WAY_HAND_OVER,   // the same, where that is the plan
    WAY_FAILED_CALL, // to the op of a call that has failed
} EdgeWay;

enum { MAX_OVERRIDES = 6, NO_TRACE = -1 };

typedef struct UnitEdge {
    uint8_t way;          // EdgeWay
    bool is_mid_packet;   // so the planner's temporaries matter
    bool may_move_up;     // it guards a guess, which may be tested earlier
    int16_t trace;        // or for a call, that at which it comes back or NO_TRACE
    uint32_t count;       // of times that it was taken, roughly
    Ref target;           // the address, unless `block` or `op` has it
    Fuel cost;            // since the top of the trace; for the interpreter, until the top of its block
    Block *block, *after; // the latter is where a call comes back
    Op *op;               // the interpreter's, or the exit whose counter this edge adds to, or NULL
    struct Jump *jump;    // which a profile counts, or NULL
    const Way *timed;     // or NULL

    // Registers that have another value on this edge alone.
    uint8_t override_count, override_slots[MAX_OVERRIDES];
    Ref overrides[MAX_OVERRIDES];
} UnitEdge;

// That all accesses which start from `first` to `last` bytes past an address are allowed.
typedef struct Check {
    int32_t first, last;
    int32_t aligned; // the offset at which the address is a multiple of `alignment`
    uint8_t alignment;
    bool writes;
    uint16_t edge;
    uint16_t branches; // that the trace has before it
    Ref address;
} Check;

// Ops that run one after another through the interpreter's handlers.
typedef struct Call {
    Block *block;
    uint16_t first, count;
    bool reads_fuel;
    Fuel cost; // from the top of the trace to that of the block
    SlotSet reads, writes;
} Call;

// A watch with its sources, each a value plus an offset; or a way.
typedef struct UnitHook {
    const Watch *watch;
    const Way *way;
    Ref bases[WATCH_MAX_SOURCES];
    uint32_t offsets[WATCH_MAX_SOURCES];
} UnitHook;

// Which slots are in host registers.
enum { MAX_HOST_REGISTERS = 32 };
typedef struct Placement {
    uint32_t used, dirty; // a dirty one may be newer than the Cpu
    uint8_t slots[MAX_HOST_REGISTERS];
} Placement;

typedef struct Trace {
    Ref first, end;
    Ref prologue, prologue_end;   // what has been moved out of a trace that loops to itself
    Op *op;                       // its first, for the interpreter
    Block *block;                 // if it starts one, and so can be entered from outside
    uint32_t weight, loop_weight; // how often it ran, and how often after a jump back
    bool is_mid_packet;
    bool has_predecessor; // by WAY_TO_TRACE
    int16_t loop_end;     // the last trace that jumps back to it, or NO_TRACE
    bool calls_handlers, has_vectors;
    SlotSet reads, float_reads; // of values from before it
    SlotSet writes;
    SlotSet live; // read from here on before they are written
} Trace;

enum { UNIT_MAX_TRACES = 640, UNIT_MAX_EDGES = 4096, UNIT_MAX_CHECKS = 2048, UNIT_MAX_CALLS = 1024 };
enum { UNIT_MAX_HOOKS = 4096 };

// All that decides what code is made, beside the ops.
typedef struct Target {
    HostLevel level;
    unsigned vector_bytes, part_bytes; // of the guest's registers and the host's
    bool is_flat, allows_misaligned;
    bool has_shared_pages;  // of which two may be the same
    bool has_plain_frames;  // FRAMEKEY and FRAMELIMIT are zero
    bool has_overflowed;    // USR's sticky bit is set now, and so is likely to stay so
    bool has_stack_at_edge; // in the last page of its mapping, now
    bool counts_exits;
    bool is_hooked;
    const uint8_t *guest_memory;
    const Inspector *inspector; // or NULL
} Target;

typedef struct JitUnit {
    Target target;
    const struct CodeMemory *memory; // which has the samples of operands
    unsigned trace_count, edge_count, check_count, call_count, hook_count;
    Trace traces[UNIT_MAX_TRACES];
    UnitEdge edges[UNIT_MAX_EDGES];
    Check checks[UNIT_MAX_CHECKS];
    Call calls[UNIT_MAX_CALLS];
    UnitHook hooks[UNIT_MAX_HOOKS];
    Ir ir;
    VectorCode vectors;
} JitUnit;

// The values that a node needs, with a comparison's in the place of the comparison. Gives their number.
enum { MAX_INPUTS = 3 + MAX_OVERRIDES };
static inline unsigned node_inputs(const JitUnit *unit, const Node *node, Ref inputs[MAX_INPUTS]) {
    const Node *first = &unit->ir.nodes[node->a];
    unsigned count = 0;
    if (node->op == IR_VECTORS) {
        const Stretch *stretch = &unit->vectors.stretches[node->k];
        for (; count < stretch->base_count; count++) inputs[count] = stretch->bases[count];
    }
    if (node->a) inputs[count++] = ir_is_comparison(first) ? first->a : node->a;
    if (ir_is_comparison(first)) inputs[count++] = first->b;
    if (node->b) inputs[count++] = node->b;
    if (node->c) inputs[count++] = node->c;
    if (node->op != IR_EXIT) return count;
    const UnitEdge *edge = &unit->edges[node->k];
    if (edge->target) inputs[count++] = edge->target;
    for (unsigned i = 0; i < edge->override_count; i++) inputs[count++] = edge->overrides[i];
    return count;
}

// That by which a node may leave its trace, or NULL.
static inline const UnitEdge *node_edge(const JitUnit *unit, const Node *node) {
    const Stretch *stretch = node->op == IR_VECTORS ? &unit->vectors.stretches[node->k] : NULL;
    if (stretch) return stretch->has_guards ? &unit->edges[stretch->edge] : NULL;
    return node->op == IR_EXIT    ? &unit->edges[node->k]
           : node->op == IR_CHECK ? &unit->edges[unit->checks[node->k].edge]
                                  : NULL;
}
