// Vector lengths that show in the way code stores to volatile vectors, which a compiler must write whole.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_VOLATILE_VECTORS = 32 };

// Variables that are a volatile vector of 64 or 128 bytes, or an array of them.
typedef struct VolatileVectors {
    unsigned count;
    struct VolatileVector {
        uint32_t address, size, vector_size;
    } list[MAX_VOLATILE_VECTORS];
} VolatileVectors;

// A union of 64 and 128, or 0.
unsigned lengths_in_stores(const uint32_t *code, size_t words, const VolatileVectors *variables);
