// Compiled code as a whole: what its units share, and how it is entered and left.
#pragma once

#include "exec/jit/code_memory.h"
#include "exec/translate/blocks.h"

// What compiled code gives back is 0, with PC set, or else the address of an op for the interpreter, plus one of these.
enum {
    NATIVE_BAILED_OUT = 1,
    NATIVE_HOT = 2, // the op is a head
    NATIVE_TAGS = 3,
};

typedef struct NativeCode {
    CodeMemory memory;
    uintptr_t (*enter)(Cpu *cpu, const void *code, Fuel fuel, const SoftTlb *map, uint32_t address);
    const void *leave; // stands for the code of every block that has none
    bool avoids_pext;
    uint64_t packets; // that it has run
    Op *bailed_out;   // at which it did last

    // The back end's.
    const void *hand_over;
    void **stack_base, **stack_limit;
    uint64_t *spills;
} NativeCode;

// Where compiled code looks for a block's code.
static inline const void **native_entry(NativeCode *native, Block *block) {
    if (!block->entry)
        *(block->entry = (const void **)code_memory_allocate(&native->memory, sizeof(void *))) = native->leave;
    return block->entry;
}

// The counter of an exit that has a site.
static inline uint32_t *native_counter(const NativeCode *native, const Op *exit) {
    return (uint32_t *)native->memory.data + exit->site;
}
