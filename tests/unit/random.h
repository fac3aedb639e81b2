// Seeded random numbers, and values that favour the edges of integer and floating-point ranges.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Random {
    uint64_t state; // any seed
} Random;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define RANDOM_ITEM(random, array) ((array)[random_below(random, COUNT_OF(array))])

uint32_t random_bits(Random *random);
uint32_t random_below(Random *random, uint32_t limit);
bool random_one_in(Random *random, uint32_t chances);

uint32_t random_edge_word(Random *random);
uint64_t random_edge_pair(Random *random);

// `size` is a multiple of 8.
void random_edge_bytes(Random *random, uint8_t *bytes, size_t size);
