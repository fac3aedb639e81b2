// Room for compiled code and its data. Code is written through one mapping and run through another, so no page is ever
// both writable and executable.
#pragma once

#include "base/hash_table.h"

#include <stdbool.h>

// Code that runs often is kept together.
typedef enum Stream { STREAM_MAIN, STREAM_SIDE, STREAM_COLD, STREAM_COUNT } Stream;

typedef struct CodeMemory {
    uint8_t *start;                        // of all its mappings, within 2 GB of each other
    uint8_t *ends[STREAM_COUNT];           // where each stream is written next
    ptrdiff_t to_executable;               // from a written address to the one that runs
    uint8_t *data, *data_end, *data_limit; // its start, where it goes on, and how far it is writable
    const volatile bool *is_owned;         // false in a forked child, which shares the code and so must leave it alone
    HashTable constants, vectors;
} CodeMemory;

bool code_memory_open(CodeMemory *memory); // false if the host refuses
void code_memory_close(CodeMemory *memory);

bool code_memory_is_full(const CodeMemory *memory);

// For any one unit. False if it is full, or the host refuses.
bool code_memory_make_room(CodeMemory *memory);

void *code_memory_allocate(CodeMemory *memory, size_t bytes); // zeros

// 16 bytes that start with this value, and end with zeros.
const void *code_memory_constant(CodeMemory *memory, uint64_t value);

// The same for a vector. It is aligned, as are the zeros that the next gives.
const void *code_memory_vector(CodeMemory *memory, const uint8_t *bytes, unsigned size);
void *code_memory_allocate_vectors(CodeMemory *memory, size_t bytes);
