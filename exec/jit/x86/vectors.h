// Allocates the vector registers over one stretch, and writes its code. They hold nothing before it or after it.
#pragma once

#include "exec/jit/unit.h"
#include "exec/jit/x86/assembler.h"

enum { MAX_VECTOR_REGISTERS = 32, VECTOR_SPILL_BYTES = STRETCH_MAX_NODES * MAX_PART_BYTES };

typedef struct PartState {
    int8_t reg;         // or NO_REGISTER
    bool is_in_memory;  // at `base` and `offset`
    uint8_t base, size; // it is repeated if that is less than a part
    int32_t offset;
    uint16_t next_use; // a position, or 0
    uint16_t uses;     // that are left
} PartState;

typedef struct VectorEmitter {
    Assembler *as;
    const JitUnit *unit;
    uint8_t *private, *spills; // the unit's own data, and room for any stretch
    unsigned spilled;          // values, in all

    const Stretch *stretch;
    int8_t bases[MAX_BASES]; // their registers
    int translated;          // the base whose page's entry is in the scratch register, or -1
    uint32_t free, locked;
    Part owners[MAX_VECTOR_REGISTERS];
    unsigned load_count, spill_count, free_spill_count;
    PartNode nodes[STRETCH_MAX_NODES];
    Part loads[STRETCH_MAX_NODES];
    int32_t free_spills[STRETCH_MAX_NODES];
    uint16_t later_uses[STRETCH_MAX_NODES][3]; // of each node's operands
    PartState states[STRETCH_MAX_NODES];
} VectorEmitter;

// `bases` must be set. A guard that fails jumps to `failed`.
void emit_stretch(VectorEmitter *v, const Stretch *stretch, const void *failed);
