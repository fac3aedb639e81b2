// What the files of the back end share: where each value is.
#pragma once

#include "exec/jit/lifetimes.h"
#include "exec/jit/native.h"
#include "exec/jit/x86/convention.h"
#include "exec/jit/x86/vectors.h"

typedef struct Location {
    int8_t reg;     // or NO_REGISTER
    uint8_t home;   // a slot of the Cpu that holds it, or NO_SLOT
    uint16_t spill; // its index in NativeCode.spills, or 0
} Location;

// The top of a trace.
typedef struct Label {
    bool is_placed;
    bool follows_call; // which returns straight into it
    Placement placement;
    Fuel unpaid;                        // what the code before it has spent but not taken from FUEL
    unsigned unchecked;                 // the most packets that can have run since a look at FUEL
    const void *code, *loop, *own_loop; // for jumps from before it, from after it, and from itself
    const void *out_of_fuel;
    uint8_t *entry_jump;
    uint8_t *jumps; // that wait for `code`: each distance leads back to the one before, and the first is 0
} Label;

typedef struct Backend {
    Assembler as;
    NativeCode *native;
    JitUnit *unit;
    const BlockCache *cache;
    unsigned trace;

    Ref position, last_position;
    Ref flags;               // the comparison that the flags hold, or 0
    ConditionCode condition; // under which it holds
    uint32_t locked;         // registers that the current node needs
    uint32_t taken;
    Ref owners[MAX_HOST_REGISTERS];
    const Placement *goal; // where slots had best end up
    SlotSet wanted;        // by what follows the trace
    SlotSet known, dirty;
    Ref slots[SCALAR_SLOTS], seen_until[SCALAR_SLOTS];
    uint16_t spill_count;

    Label labels[UNIT_MAX_TRACES];
    Location locations[IR_MAX_NODES];
    Lifetimes lifetimes;
    VectorEmitter vectors;
} Emitter;

static inline uint32_t reserved_registers(const Emitter *e) {
    return e->unit->target.is_hooked ? REGISTER_BIT(PACE) : 0;
}

static inline const Node *node_at(const Emitter *e, Ref ref) { return &e->unit->ir.nodes[ref]; }
static inline bool is_constant(const Emitter *e, Ref ref) { return node_at(e, ref)->op == IR_CONSTANT; }
static inline bool is_wide(const Emitter *e, Ref ref) { return node_at(e, ref)->bits > UINT32_MAX; }
static inline int register_of(const Emitter *e, Ref ref) { return ref ? e->locations[ref].reg : NO_REGISTER; }

// Where a value that is not sunk can be read, as things stand.
static inline Rm place_of(Emitter *e, Ref ref) {
    const Location *location = &e->locations[ref];
    if (location->reg != NO_REGISTER) return rm_register(location->reg);
    if (is_constant(e, ref)) return asm_pooled(&e->as, node_at(e, ref)->k);
    return location->home != NO_SLOT ? home_of(location->home) : rm_data(&e->native->spills[location->spill]);
}

static inline void load_value(Emitter *e, int to, Ref ref) {
    if (is_constant(e, ref))
        asm_constant(&e->as, to, node_at(e, ref)->k);
    else
        asm_move(&e->as, is_wide(e, ref), to, place_of(e, ref));
}
