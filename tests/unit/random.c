#include "tests/unit/random.h"

#include <string.h>

// SplitMix64.
uint32_t random_bits(Random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (uint32_t)(bits >> 32);
}

uint32_t random_below(Random *random, uint32_t limit) {
    return (uint32_t)((uint64_t)random_bits(random) * limit >> 32);
}

bool random_one_in(Random *random, uint32_t chances) { return random_below(random, chances) == 0; }

static uint64_t random_long(Random *random) {
    uint64_t high = random_bits(random);
    return high << 32 | random_bits(random);
}

// Within one of zero or of the sign bit, and now and then of another power of two.
static uint64_t edge_integer(Random *random, unsigned width) {
    uint64_t power = (uint64_t)1 << (random_one_in(random, 4) ? random_below(random, width) : width - 1);
    uint64_t centre = random_one_in(random, 3) ? 0 : power;
    return (centre + random_below(random, 3) - 1) & UINT64_MAX >> (64 - width);
}

static uint32_t edge_lanes(Random *random, unsigned width) {
    uint64_t lanes = 0;
    for (unsigned bit = 0; bit < 32; bit += width) lanes |= edge_integer(random, width) << bit;
    return (uint32_t)lanes;
}

static uint64_t edge_float(Random *random, unsigned exponent_bits, unsigned fraction_bits) {
    uint64_t highest = (1u << exponent_bits) - 1, offset = random_below(random, 66);
    const uint64_t exponents[] = {
        0, 1, highest, highest - 1, highest / 2, highest / 2 + offset - 2, offset, highest - offset};
    uint64_t fraction =
        random_one_in(random, 2) ? edge_integer(random, fraction_bits) : random_long(random) >> (64 - fraction_bits);
    uint64_t sign = random_below(random, 2);
    return (sign << exponent_bits | RANDOM_ITEM(random, exponents)) << fraction_bits | fraction;
}

uint32_t random_edge_word(Random *random) {
    switch (random_below(random, 8)) {
    case 0: return edge_lanes(random, 8);
    case 1: return edge_lanes(random, 16);
    case 2: return edge_lanes(random, 32);
    case 3: return random_below(random, 200) - 70; // shift counts, and offsets into a vector
    case 4: return (uint32_t)edge_float(random, 8, 23);
    case 5: return random_below(random, 3) - 1;
    default: return random_bits(random);
    }
}

uint64_t random_edge_pair(Random *random) {
    if (random_one_in(random, 6)) return edge_float(random, 11, 52);
    if (random_one_in(random, 10)) return edge_integer(random, 64);
    uint64_t high = random_edge_word(random);
    return high << 32 | random_edge_word(random);
}

void random_edge_bytes(Random *random, uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t pair = random_edge_pair(random);
        memcpy(bytes + at, &pair, 8);
    }
}
