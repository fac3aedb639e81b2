// qfloat: a two's complement mantissa above an exponent, which need not be normalised. Each operation finds an exact
// result and rounds it. V79 reads and rounds in another way (extended_qfloat.h), and shares the middle.
#pragma once

#include "hvx/float_formats.h"

// A result before rounding. It is worth quarters / 4 * 2^(exponent - fraction), and negated where `flipped` is set.
typedef struct Exact {
    Slice quarters; // rounded down, with bit 0 set if that lost anything
    Slice exponent, flipped;
} Exact;

INLINE Slice shifted_sticky(Slice value, Slice count) {
    Slice kept = value >> count;
    return kept | ((shifted_left(kept, count) != value) & 1);
}

INLINE Slice has_greater_exponent(Number u, Number v) { return u.exponent > v.exponent; }

// The term of the greater exponent moves left by `room` at most, and the other moves right to meet it.
INLINE Exact exact_sum(Number u, Number v, Slice room) {
    Slice flipped = u.flipped & v.flipped, u_leads = has_greater_exponent(u, v);
    Slice a = negated_if(u.flipped & ~v.flipped, u.significand * 4);
    Slice b = negated_if(v.flipped & ~u.flipped, v.significand * 4);
    Slice top = greater(u.exponent, v.exponent), distance = top - lesser(u.exponent, v.exponent);
    Slice left = lesser(distance, room), right = lesser(distance - left, every(31));
    Slice quarters = shifted_left(choose(u_leads, a, b), left & 31) + shifted_sticky(choose(u_leads, b, a), right);
    return (Exact){quarters, top - left, flipped};
}

// Of significands in the format `from`, in quarters of the last place of `to`.
INLINE Slice product_in_quarters(FloatFormat to, FloatFormat from, Slice a, Slice b) {
    int dropped = 2 * from.fraction - to.fraction - 2;
    if (dropped < 0) return a * b * (1 << -dropped);
    if (from.bits == 16) return shifted_sticky(a * b, every(dropped));
    Slice low = (a & 0xfff) * (b & 0xfff), middle = (a >> 12) * (b & 0xfff) + (a & 0xfff) * (b >> 12) + (low >> 12);
    Slice lost = (low & 0xfff) | (middle & ((1 << (dropped - 12)) - 1));
    return ((a >> 12) * (b >> 12) * (1 << (24 - dropped)) + (middle >> (dropped - 12))) | ((lost != 0) & 1);
}

// Whether it lies outside -2^bits up to 2^bits.
INLINE Slice exceeds(Slice value, int bits) { return (value ^ value >> 31) >= 1 << bits; }

// V68 to V75. A mantissa m stands for 2m + 1, so there is no zero. The top exponent is an ordinary one in all formats.

INLINE Number unpack_qfloat(FloatFormat format, Slice lanes) {
    return (Number){format, .significand = sign_extended(lanes, format.bits) >> (exponent_bits(format) - 1) | 1,
                    .exponent = (lanes & top_exponent(format)) - format.bias};
}

// The significand becomes the nearest odd number. It is halved first if it is too wide, if its exponent is one too
// small, or if it is close to twice an odd number. Minima of numbers take the host fewer steps than masks would.
INLINE Slice pack_qfloat(FloatFormat format, Exact exact) {
    const int32_t top = top_exponent(format), width = format.fraction + 3;
    Slice quarters = exact.quarters, field = exact.exponent + (format.bias + 1); // as it is after halving
    Slice fits = (quarters + (3 << width)) >> (width + 1) & 1, from_two = greater((quarters + 9) & 12, field - top);
    Slice stays = unsigned_lesser(unsigned_lesser(fits, field), from_two);
    Slice eighths = shifted_left(quarters, stays), mantissa = (eighths - (eighths >> 4 & 1)) >> 4;
    field = (field - stays) & (quarters != 0);
    mantissa =
        choose(field > top, quarters >> 31 ^ ((1 << format.fraction) - 1), mantissa >> (Slice)((USlice)field >> 27));
    return (Slice)((USlice)(mantissa ^ exact.flipped) << exponent_bits(format)) | clamped(field, 0, top);
}

INLINE Slice qfloat_add(Number u, Number v) {
    Slice leader = choose(has_greater_exponent(u, v), u.significand, v.significand);
    return pack_qfloat(u.format, exact_sum(u, v, u.format.fraction + 1 - bit_length(absolute(leader))));
}

INLINE Slice qfloat_multiply(FloatFormat format, Number u, Number v) {
    Slice quarters = product_in_quarters(format, u.format, u.significand, v.significand);
    return pack_qfloat(format, (Exact){quarters, u.exponent + v.exponent, u.flipped ^ v.flipped});
}

INLINE Slice qfloat_to_ieee(FloatFormat format, Number number) {
    return pack_ieee(format, number, magnitude_mask(format));
}

// In EACH_LANE: an operand by its format.
#define READ_sf(v) unpack_ieee(format_sf, GET(v))
#define READ_hf(v) unpack_ieee(format_hf, GET(v))
#define READ_qf32(v) unpack_qfloat(format_qf32, GET(v))
#define READ_qf16(v) unpack_qfloat(format_qf16, GET(v))
