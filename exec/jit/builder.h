// A trace while it is being made: the values of the guest's registers, and the ways out.
#pragma once

#include "exec/jit/unit.h"

// Bytes that must not be forbidden, must be defined, become so, or must not be below the stack pointer.
typedef enum RangeKind { RANGE_ALLOWED, RANGE_DEFINED, RANGE_STORED, RANGE_LIVE } RangeKind;

typedef struct ShadowRange {
    Ref base;
    uint8_t kind; // RangeKind
    int32_t first, end;
} ShadowRange;

enum { MAX_ACCESSES = 128 }; // of vectors, in one stretch
enum { REMEMBERED_FILTERS = 32 };

// For exec/jit/shadows.h.
typedef struct TraceShadows {
    Ref slots[UINT8_MAX + 1]; // or 0 where the trace has not looked
    unsigned passed_count, cleared_count, range_count;
    ShadowRange passed[REMEMBERED_FILTERS]; // the latest filters
    uint8_t cleared[UINT8_MAX + 1];         // these two are the open stretch's
    ShadowRange ranges[2 * MAX_ACCESSES];
} TraceShadows;

typedef struct TraceBuilder {
    JitUnit *unit;
    Ir *ir;
    Op *op;      // where the interpreter would take over
    Fuel cost;   // from the top of the trace to that of the op's block
    Op *restart; // with `restart_cost`, what stands for those two while slots are deferred; or NULL
    Fuel restart_cost;
    int16_t fallback; // the trace that takes over then, in the place of the interpreter; or NO_TRACE
    unsigned first_check, first_waiting_hook, branches;
    Ref overflowed; // a value of USR that is known to have the sticky bit
    SlotSet known, written, deferred;
    Ref slots[SCALAR_SLOTS]; // of those that are known
    TraceShadows shadows;
} TraceBuilder;

void builder_start(TraceBuilder *builder, JitUnit *unit);

Ref builder_get(TraceBuilder *builder, unsigned slot);
void builder_set(TraceBuilder *builder, unsigned slot, Ref value);
void builder_reload(TraceBuilder *builder, unsigned slot);
void builder_end_packet(TraceBuilder *builder);
void builder_forget_shadows(TraceBuilder *builder);

// Between these two no slot is really set, so a bail-out goes back to the op at which it began.
void builder_defer(TraceBuilder *builder, int16_t fallback);
void builder_commit(TraceBuilder *builder);
static inline bool builder_is_deferring(const TraceBuilder *builder) { return builder->restart; }

// Whether the op has not yet proved its code's guesses wrong.
static inline bool builder_may_guess(const TraceBuilder *builder) {
    return (builder->restart ?: builder->op)->bailouts < BAILOUTS_TO_DOUBT;
}

uint16_t builder_add_edge(TraceBuilder *builder, UnitEdge edge);
UnitEdge builder_edge_to_interpreter(const TraceBuilder *builder, EdgeWay way);

void builder_bail_out_if(TraceBuilder *builder, Condition condition, bool is_guess);
void builder_leave_if(TraceBuilder *builder, Condition condition, EdgeWay way); // for the interpreter

// From here on the slot holds this constant, or else the code has bailed out.
void builder_guess(TraceBuilder *builder, unsigned slot, uint32_t value);

// Takes the edge if the condition holds. On each side, what depends on the condition is settled.
void builder_branch(TraceBuilder *builder, Condition condition, UnitEdge edge);

// The same on the side where it holds. On the other, the code bails out.
void builder_assume(TraceBuilder *builder, Condition condition);
