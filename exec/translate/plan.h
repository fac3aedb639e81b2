// Turns a packet, whose instructions all happen at once, into operations that can run one after another in place.
//
// No operation has an effect before the last one that can fail has passed its checks, so after a failure the slow path
// can run the packet from its start. Branches come last, and one that is taken ends the packet.
#pragma once

#include "exec/isa/semantics.h"
#include "decode/packet.h"

typedef struct Operation {
    const Row *row;
    Mode mode;
    bool is_probed;         // an earlier operation has checked its access
    uint8_t slot[MAX_REGS]; // registers, or temporaries that live until the packet ends
    uint32_t imm[MAX_IMMS];
    uint8_t insn;   // its index in Packet.insns, unless it is the planner's own
    uint8_t duties; // the checker's Duty
} Operation;

enum {
    FIRST_SCALAR_TEMPORARY = REG_SCALAR_END,
    FIRST_VECTOR_TEMPORARY = REG_VECTOR_END,
    PLAN_SPARE_OPERATIONS = 9, // for a tool's
    PLAN_MAX_OPERATIONS = 64 + PLAN_SPARE_OPERATIONS,
};

typedef struct Plan {
    unsigned count;
    uint8_t counter; // the low half of a counter that it reads, which must first be brought up to date, or 0
    Operation operations[PLAN_MAX_OPERATIONS];
} Plan;

static inline bool slot_is_temporary(unsigned slot) {
    return slot >= (reg_is_vector(slot) ? FIRST_VECTOR_TEMPORARY : FIRST_SCALAR_TEMPORARY);
}

static inline bool operation_branches(const Operation *operation) {
    return operation->row->flags & ROW_BRANCH && operation->mode != MODE_PROBE;
}

// False if the packet is one for the reference engine.
bool plan_packet(Plan *plan, const Packet *packet);
