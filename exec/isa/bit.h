// Counting, moving and reordering bits.
#pragma once

#include "exec/isa/shift.h"

// In a value that is `bits` wide, 32 or 64. A stop bit beside a word spares it the test for zero.
INLINE unsigned leading_zeros(uint64_t value, unsigned bits) {
    if (bits == 32) return __builtin_clzll(pair(value, 1U << 31));
    return value ? __builtin_clzll(value) : 64;
}

INLINE unsigned trailing_zeros(uint64_t value, unsigned bits) {
    if (bits == 32) return __builtin_ctzll(pair(1, value));
    return value ? __builtin_ctzll(value) : 64;
}

// The sign bit and its copies.
INLINE unsigned leading_sign_bits(uint64_t value, unsigned bits) {
    return __builtin_clrsbll(sext(value, bits)) + 1 - (64 - bits);
}

INLINE uint32_t numbered_bit(uint32_t number) { return shift_either_way(SHIFT_LSL, 1, 32, number); }

// A field is 0 to 63 bits wide.
INLINE uint64_t field_mask(unsigned width) { return (1ULL << width) - 1; }

INLINE uint64_t low_field(uint64_t value, unsigned width, bool is_signed) {
    uint64_t sign = is_signed ? 1ULL << width >> 1 : 0;
    return ((value & field_mask(width)) ^ sign) - sign;
}

INLINE uint64_t insert_field(uint64_t into, uint64_t value, unsigned width, unsigned offset) {
    return (into & ~(field_mask(width) << offset)) | (value & field_mask(width)) << offset;
}

// A pair describes a field by a width in its high word and an offset, which is a shift count, in its low one.
INLINE uint64_t extract_described(uint64_t value, uint64_t field, bool is_signed) {
    return low_field(shift_either_way(SHIFT_LSR, value, 64, field), field >> 32 & 63, is_signed);
}

INLINE uint64_t insert_described(uint64_t into, uint64_t value, uint64_t field) {
    return count_is_negative(field) ? 0 : insert_field(into, value, field >> 32 & 63, field & 63);
}

INLINE uint64_t split_word(uint32_t value, unsigned at) { return pair(value >> at, value & field_mask(at)); }

// Exchanges the bits under the mask with those `distance` above them.
INLINE uint64_t swap_bits(uint64_t value, uint64_t mask, unsigned distance) {
    uint64_t different = (value ^ value >> distance) & mask;
    return value ^ different ^ different << distance;
}

INLINE uint64_t mirror_bits(uint64_t value) {
    value = __builtin_bswap64(value);
    value = swap_bits(value, 0x0f0f0f0f0f0f0f0f, 4);
    value = swap_bits(value, 0x3333333333333333, 2);
    return swap_bits(value, 0x5555555555555555, 1);
}

// Step n of five exchanges the middle quarters of every group of 4 << n bits. In rising order the steps gather the even
// bits in the low word and the odd ones in the high, and in falling order they undo that.
INLINE uint64_t interleave_step(uint64_t value, unsigned step) {
    unsigned quarter = 1U << step;
    uint64_t groups = ~0ULL / zext(~0ULL, 4 * quarter);
    return swap_bits(value, groups * (field_mask(quarter) << quarter), quarter);
}
