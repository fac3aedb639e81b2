// qfloat: a two's complement mantissa above an exponent, which need not be normalised. Each operation finds an exact
// result and rounds it. V79 reads and rounds in another way (extended_qfloat.h), and shares the middle.
#pragma once

#include "hvx/float_formats.h"

// A result before rounding: a fixed-point number times 2^(exponent - fraction), negated where `flipped` is set.
typedef struct Exact {
    Slice floor, below; // that number rounded down, and the same but one less if it is exact
    Slice exponent, flipped;
} Exact;

// The bits after that point, if the widest result leaves this many of a word's bits spare.
INLINE int point_of(FloatFormat format, int spare) { return 29 - format.fraction - spare; }

// With its sign at the top of the word.
INLINE Slice top_aligned(Number number) { return scaled(number.significand, 30 - number.format.fraction); }

// The sign bit, where it is zero.
INLINE Slice sign_if_zero(Exact exact) { return (exact.floor ^ exact.below) & INT32_MIN; }

// The exponent is the greatest that either term would have if it moved left by its room, or one less where `one_less`
// is set, but not below both of theirs. So one term at most loses bits. Two IEEE terms need no room for that.
INLINE Exact exact_sum(Number u, Number v, Slice one_less, int spare) {
    const int32_t bias = u.format.bias; // with which the exponents are the operands' own fields
    if (u.is_ieee && v.is_ieee) u.room = v.room = every(0);
    Slice u_least = u.exponent + bias - u.room, v_least = v.exponent + bias - v.room;
    Slice field = greater(greater(u_least, v_least) + one_less, lesser(u.exponent + bias, v.exponent + bias));
    Slice a = negated_if(u.flipped & ~v.flipped, shifted_left(top_aligned(u) >> spare, u.room));
    Slice b = negated_if(v.flipped & ~u.flipped, shifted_left(top_aligned(v) >> spare, v.room));
    Slice a_count = field + 1 - u_least, b_count = field + 1 - v_least;
    return (Exact){shifted_right(a, a_count) + shifted_right(b, b_count),
                   shifted_right(a - 1, a_count) - shifted_right(-b, b_count), field - bias, u.flipped & v.flipped};
}

// A product of 32-bit formats leaves its last bit after the point clear. Rounding does not need so many.
INLINE Exact exact_product(FloatFormat format, Number u, Number v, int spare) {
    Exact exact = {.exponent = u.exponent + v.exponent, .flipped = u.flipped ^ v.flipped};
    if (u.format.bits == 16) {
        exact.floor =
            scaled(u.significand * v.significand, point_of(format, spare) + format.fraction - 2 * u.format.fraction);
        exact.below = exact.floor - 1;
        return exact;
    }
    Slice a = top_aligned(u) >> spare, b = top_aligned(v);
    exact.floor = high_product(a, b) * 2;
    exact.below = exact.floor + ((USlice)a * (USlice)b == 0);
    return exact;
}

// V68 to V75. A mantissa m stands for 2m + 1, so there is no zero. The top exponent is an ordinary one in all formats.

INLINE Number unpack_qfloat(FloatFormat format, Slice lanes) {
    Number number = {format, .significand = sign_extended(lanes, format.bits) >> (exponent_bits(format) - 1) | 1,
                     .exponent = (lanes & top_exponent(format)) - format.bias};
    number.room = leading_zeros(absolute(top_aligned(number))) - 1;
    return number;
}

// The significand becomes the nearest odd number. It is halved first if it is too wide, if its exponent is one too
// small, or if it is close to twice an odd number. Minima of numbers take the host fewer steps than masks would.
INLINE Slice pack_qfloat(FloatFormat format, Exact exact) {
    const int32_t top = top_exponent(format), one = 1 << point_of(format, 0);
    Slice field = exact.exponent + (format.bias + 1); // as it is after halving
    Slice past_top = seldom(field & (top + 1)), fits = (Slice)(((USlice)exact.floor + (3U << 30)) >> 31);
    Slice from_two = ((Slice)((USlice)exact.below - 3 * one / 2) & 3 * one) | past_top;
    field = shifted_right(field, sign_if_zero(exact));
    Slice stays = unsigned_lesser(unsigned_lesser(fits, from_two), field);
    Slice word = shifted_left(exact.floor & (exact.below | shifted_right(every(~(4 * one)), stays)), stays);
    field -= stays;
    Slice overflows = -(field & past_top) >> 31;
    word = choose(overflows, word >> 31 ^ INT32_MAX, word) ^ exact.flipped;
    return choose(every(top), field | overflows, unsigned_shifted(word, 32 - format.bits));
}

INLINE Slice qfloat_add(Number u, Number v) { return pack_qfloat(u.format, exact_sum(u, v, every(0), 0)); }

// What is too small keeps only its sign.
INLINE Slice qfloat_multiply(FloatFormat format, Number u, Number v) {
    Exact exact = exact_product(format, u, v, 0);
    Slice field = exact.exponent + (format.bias + 1), shortfall = lesser(field, every(0));
    exact.floor = shifted_right(exact.floor, shortfall), exact.below = shifted_right(exact.below, shortfall);
    exact.exponent = greater(field, every(0)) - (format.bias + 1);
    return pack_qfloat(format, exact);
}

// Between formats of one size, only a subnormal result with the least exponent needs rounding, and it is a tie.
INLINE Slice qfloat_to_ieee(FloatFormat format, Number number) {
    if (format.bits != number.format.bits) return pack_ieee(format, number, magnitude_mask(format));
    Slice magnitude = absolute(number.significand), field = number.exponent + format.bias;
    Slice normal = (single_bits(magnitude) >> (23 - format.fraction)) +
                   scaled(field - (format_sf.bias + format.fraction), format.fraction);
    USlice halves = (USlice)shifted_left(magnitude, field);
    Slice subnormal = lesser((Slice)((halves + 1) >> 1 & ~(halves & 1)), every(1 << format.fraction));
    return greater(normal, subnormal) | (is_negative(number) & sign_bit(format));
}

// In EACH_LANE: an operand by its format.
#define READ_sf(v) unpack_ieee(format_sf, GET(v))
#define READ_hf(v) unpack_ieee(format_hf, GET(v))
#define READ_qf32(v) unpack_qfloat(format_qf32, GET(v))
#define READ_qf16(v) unpack_qfloat(format_qf16, GET(v))
