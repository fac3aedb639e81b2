// Products that the multiply, vector multiply and complex chapters share. All are exact in 64 bits.
#pragma once

#include "exec/isa/arithmetic.h"

// The ":<<1" of a fractional product, which may be negative.
INLINE int64_t fractional(int64_t product, unsigned shift) { return product * (1 << shift); }

INLINE int64_t half_product(uint64_t s, unsigned s_index, uint64_t t, unsigned t_index) {
    return (int64_t)half(s, s_index) * half(t, t_index);
}

// The two products of the halfwords in word `index`, summed.
INLINE int64_t dual_product(uint64_t s, uint64_t t, unsigned index) {
    return half_product(s, 2 * index, t, 2 * index) + half_product(s, 2 * index + 1, t, 2 * index + 1);
}

// The high 32 of the 48 bits.
INLINE int64_t word_by_half(int64_t s, int32_t t, unsigned shift, bool rounded) {
    return (fractional(s * t, shift) + (rounded ? 0x8000 : 0)) >> 16;
}

// The sum of `count` products, from byte `first` up. The bytes of t are unsigned.
INLINE int64_t byte_products(uint64_t s, bool s_signed, uint64_t t, unsigned first, unsigned count) {
    int32_t sum = 0;
    for (unsigned i = first; i < first + count; i++) sum += (s_signed ? byte(s, i) : ubyte(s, i)) * ubyte(t, i);
    return sum;
}

// A complex number is a word with the real part in its low half. This is one part of s * t, or of s * conj(t).
INLINE int64_t complex_product(uint32_t s, uint32_t t, bool real, bool conjugate) {
    int64_t by_real = half_product(s, !real, t, 0), by_imaginary = half_product(s, real, t, 1);
    return real == conjugate ? by_real + by_imaginary : by_real - by_imaginary;
}

// One part of the sum of the two complex numbers in s, each times its own real halfword of t.
INLINE int64_t complex_by_scalars(uint64_t s, uint32_t t, unsigned part) {
    return fractional(half_product(s, part, t, 0) + half_product(s, 2 + part, t, 1), 1);
}

// The ":rnd:sat" of the forms that keep the high half of each product.
INLINE int64_t rounded_high_half(uint32_t *usr, int64_t product) { return sat32(usr, product + 0x8000) >> 16; }

// Multiplication without carries. With three empty places above each bit, integer products cannot carry far enough to
// disturb the next one.
INLINE uint64_t polynomial_product(uint32_t s, uint32_t t) {
    const uint64_t every_fourth = 0x1111111111111111;
    uint64_t product = 0;
    for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 4; j++)
            product ^= (s & every_fourth << i) * (t & every_fourth << j) & every_fourth << (i + j) % 4;
    return product;
}
