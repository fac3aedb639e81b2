// The blocks that the checker knows: those of its own allocator, which stands in for the program's, and those that a
// custom allocator or the host has declared. Their records are in a memory of their own, the ledger.
#pragma once

#include "sim/check/shadow.h"

enum { LEDGER = MAP_COUNT, MALLOC_ALIGNMENT = 16 }; // the first is its index in Monitor.memories

typedef enum BlockKind { BLOCK_UNUSED, BLOCK_HEAP, BLOCK_CUSTOM, BLOCK_BUFFER, BLOCK_STACK } BlockKind;

typedef struct HeapBlock {
    Extent extent;
    uint32_t slot;             // where the allocator's room for it starts
    uint32_t next;             // in whichever list it is on
    uint32_t allocated, freed; // the numbers of traces
    uint8_t kind;              // BlockKind
    uint8_t size_class;
    bool is_freed;
} HeapBlock;

// By number, from 1 to HeapState.block_count.
const HeapBlock *heap_block(Checker *checker, uint32_t number);

// Whether these two can do without a change to the guest's mappings, which only the slow path may make.
bool heap_allocates_quickly(const Checker *checker, uint32_t size, uint32_t alignment);
bool heap_frees_quickly(const HeapBlock *block);

// The new block is undefined. Gives its address, or 0 if there is no room.
uint32_t heap_allocate(Checker *checker, uint32_t size, uint32_t alignment, uint32_t trace);
void heap_free(Checker *checker, uint32_t number, uint32_t trace);

// The number of the allocator's block in whose slot the address lies, or 0.
uint32_t heap_find(Checker *checker, uint32_t address);
bool heap_owns(Checker *checker, uint32_t address);

// A declared block takes the place of any other of its kind that starts at its address, and a stack of any that it
// overlaps.
void heap_declare(Checker *checker, BlockKind kind, Extent extent, uint32_t trace);
uint32_t heap_find_declared(Checker *checker, BlockKind kind, uint32_t address); // that starts there, or 0

// The block of any kind that explains an address best, or NULL if none is near.
const HeapBlock *heap_nearest(Checker *checker, uint32_t address);

// The declared stack that holds the address, or else the live block of the heap that does, or NULL.
const HeapBlock *heap_holder(Checker *checker, uint32_t address);
