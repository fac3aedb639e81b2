// How long each value of a trace is needed, and for what. A position is the index of a node.
//
// A value is needed by the nodes that use it, and by each exit that sees it in one of the guest's registers. One that
// only exits see, and that is cheap to make, is sunk: each of those exits makes it for itself.
#pragma once

#include "exec/jit/unit.h"

enum { NO_SLOT = UINT8_MAX };

typedef struct Lifetime {
    Ref expiry;        // the last position that needs it, or 0
    Ref seen_until;    // of an IR_SET or an IR_RELOAD: the last exit that sees its slot before that is set again, or 0
    uint32_t next_use; // an index into Lifetimes.uses, or 0
    uint8_t slot;      // one that it is put in, or NO_SLOT
    bool is_operand, is_sunk, is_float;
} Lifetime;

typedef struct Lifetimes {
    Ref seen_until[SCALAR_SLOTS]; // for the value that a slot has at the top
    uint32_t use_count;
    struct {
        Ref position;
        uint32_t next;
    } uses[4 * IR_MAX_NODES];
    Lifetime of[IR_MAX_NODES];
} Lifetimes;

// `placed` has the slots that start in host registers. If the nodes do not end with an exit, all is seen at `end`.
void find_lifetimes(Lifetimes *lifetimes, const JitUnit *unit, Ref first, Ref end, SlotSet placed);
