// Compiled code as a whole: what its units share, and how it is entered and left.
#pragma once

#include "exec/jit/code_memory.h"
#include "exec/translate/blocks.h"

// What compiled code gives back is 0, with PC set, or else the address of an op for the interpreter, plus one of these.
enum {
    NATIVE_BAILED_OUT = 1,
    NATIVE_HEAD, // of a block, which may not be planned
    NATIVE_HOT,  // likewise a head
    NATIVE_TAGS = 3,
};

typedef struct NativeCode {
    CodeMemory memory;
    uintptr_t (*enter)(Cpu *cpu, const void *code, Fuel fuel, const SoftTlb *map, uint32_t address);
    const void *leave; // to the address that is being jumped to
    bool avoids_pext;
    // The longest way without a look at the fuel. Code runs with so much less than there is, and the interpreter runs
    // the rest.
    Fuel margin;
    uint64_t packets; // that it has run
    unsigned spill_count, stretch_count, vector_spill_count;
    Op *bailed_out; // at which it did last, and the fuel that was left
    Fuel bailout_fuel;

    // The back end's.
    const void *hand_over, *tool_call, *tool_call_with_floats;
    void **stack_base, **stack_limit;
    uint64_t *spills;
} NativeCode;

// A direct jump or call to a block.
typedef struct Link {
    struct Link *next;
    uint32_t place;     // of the jump, as the back end has it, from the start of the code memory
    uint32_t when_away; // likewise, where it goes while the block has no code
} Link;

// The counter of an exit that has a site.
static inline uint32_t *native_counter(const NativeCode *native, const Op *exit) {
    return (uint32_t *)native->memory.data + exit->site;
}
