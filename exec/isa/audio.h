// The arithmetic of the audio extension.
#pragma once

#include "exec/isa/arithmetic.h"

// The terms of a complex product's real or imaginary part, whose sum needs 65 bits.
typedef struct WordProducts {
    int64_t low, high;
} WordProducts;

INLINE WordProducts word_products(uint64_t s, uint64_t t, unsigned first, int low_sign, int high_sign) {
    return (WordProducts){low_sign * word(s, 0) * word(t, first), high_sign * word(s, 1) * word(t, !first)};
}

INLINE uint64_t wrapped_sum(WordProducts terms) { return (uint64_t)terms.low + (uint64_t)terms.high; }

// The sum shifted right by 31.
INLINE int64_t fractional_sum(WordProducts terms, bool rounds) {
    int64_t fractions = (terms.low & INT32_MAX) + (terms.high & INT32_MAX) + (rounds << 30);
    return (terms.low >> 31) + (terms.high >> 31) + (fractions >> 31);
}

INLINE uint32_t clipped(int64_t value, unsigned bits) {
    uint32_t ignored = 0;
    return (uint32_t)sat(&ignored, value, bits + 1);
}

INLINE uint64_t shifted_to_even(uint64_t value, unsigned count) {
    uint64_t kept = (uint64_t)((int64_t)value >> count), unit = 1ULL << count;
    return kept + (2 * (value & (unit - 1)) + (kept & 1) > unit);
}
