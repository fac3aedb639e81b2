// qfloat from V79 on, which has zeros, infinities and NaNs. Each byte of a register has an extension bit. From the top
// of a lane down, these are:
//   L  one more bit of the mantissa
//   R  the result was rounded up
//   X  (qf32) clear if the exponent lies outside its field's range
//   Q  (qf32) differs from R if the result was inexact
#pragma once

#include "hvx/qfloat.h"

// A Cpu keeps each in bit 0 of a byte. It inverts L and X, so that zero is what any other kind of write leaves.
enum { EXTENSION_INVERTED = 0x01000100 };

INLINE UBytes extension_mask(Vector extension) {
    return vtest((UBytes)(extension.w ^ EXTENSION_INVERTED), splat_b(1).ub);
}
INLINE Vector extension_from_mask(UBytes mask) { return (Vector){.w = (Words)(mask & 1) ^ EXTENSION_INVERTED}; }

INLINE int32_t least_exponent(FloatFormat format) { return format.bits == 32 ? -255 : -15; }
INLINE int32_t greatest_exponent(FloatFormat format) { return 1 - least_exponent(format); }

INLINE Slice seldom_mask(Slice bits) { return seldom(bits) != 0; }

// Infinity has the greatest exponent and this significand, and NaN its complement.
INLINE int32_t greatest_significand(FloatFormat format) { return (2 << format.fraction) - 1; }

INLINE Number unpack_extended(FloatFormat format, Slice lanes, Slice extension) {
    const int32_t least = least_exponent(format), span = greatest_exponent(format) + 1 - least;
    Number number = unpack_qfloat(format, lanes);
    number.flipped = sign_extended(extension, format.bits - 15) >> 31;
    number.significand ^= extension >> (format.bits - 8) ^ number.flipped;
    if (format.bits == 32) {
        number.exponent = ((choose(every(0xff), lanes, extension) - format.bias - least) & (span - 1)) + least;
        number.is_above = number.flipped ^ -(extension & 1);
    }
    Slice is_top = seldom_mask((number.exponent + 1 - least) & span);
    number.is_infinite = is_top & (number.significand == greatest_significand(format));
    number.is_nan = is_top & (number.significand == ~greatest_significand(format));
    return number;
}

// Infinities and NaNs seldom come into arithmetic.
INLINE Number unpack_extended_ieee(FloatFormat format, Slice lanes) {
    Number number = unpack_ieee(format, lanes);
    Slice is_top = seldom_mask((number.exponent + format.bias + 1) & (top_exponent(format) + 1));
    number.is_infinite &= is_top, number.is_nan &= is_top;
    return number;
}

typedef struct Extended {
    Slice lanes, extension;
} Extended;

// The lanes whose operands decide the result without arithmetic.
typedef struct Special {
    Slice applies, is_nan, is_negative;
} Special;

enum { SPARE_BITS = 2 }; // of an Exact, since here a sum can reach 2^25

// Whether it lies outside -2^bits up to 2^bits, as 0 or 1. It is no more than twice as far out.
INLINE Slice exceeds(Slice value, int bits) { return (value + (1 << bits)) >> (bits + 1) & 1; }

// R and Q are worked out in bit 0.
INLINE Extended pack_extended(FloatFormat format, Exact exact, Special special) {
    const int32_t least = least_exponent(format), greatest = greatest_exponent(format);
    const int point = point_of(format, SPARE_BITS), width = point + format.fraction;
    Slice is_wide = exceeds(exact.floor, width + 1), exponent = exact.exponent + is_wide;
    Slice floor = shifted_right(exact.floor, is_wide), below = shifted_right(exact.below, is_wide);
    Slice is_high = seldom_mask(greater(exponent - (greatest - 1), every(0)));
    Slice is_huge = special.applies | (is_high & (exponent + exceeds(floor, width) > greatest));
    Slice is_tiny = (exponent - least) >> 31, is_outside = is_huge | (format.bits == 32 ? seldom(is_tiny) : is_tiny);

    Slice whole = floor >> point, rounded = (below + (1 << (point - 1)) + (whole & (floor ^ below) & 1)) >> point;
    Slice flipped = choose(special.applies, special.is_negative, exact.flipped ^ (is_outside & floor >> 31));
    Slice r = choose(is_outside, special.is_nan, rounded ^ whole) ^ flipped;
    Slice q = choose(is_outside, special.is_nan | ~special.applies, ~(rounded ^ below >> point)) ^ flipped;
    whole = choose(is_outside, is_huge & greatest_significand(format), whole) ^ flipped;

    Slice field = choose(is_outside, choose(is_huge, every(greatest), every(least)), exponent) + format.bias;
    Slice extension = (~whole & 1) << (format.bits - 8) | (r & 1) << (format.bits - 16);
    if (format.bits == 32) extension |= (field & 0x100) | (q & 1);
    return (Extended){scaled(whole >> 1, exponent_bits(format)) | (field & top_exponent(format)), extension};
}

INLINE Slice is_special(Number number) { return number.is_infinite | number.is_nan; }

// A zero has more room than the exponents span.
INLINE Number with_room(Number number) {
    Slice length = bit_length(number.significand ^ number.significand >> 31);
    number.room = (number.format.fraction + 1 - length) | ((number.significand == 0) & 1024);
    return number;
}

INLINE Extended extended_add(Number u, Number v) {
    Slice u_negative = is_negative(u), v_negative = is_negative(v), opposed = u_negative ^ v_negative;
    Slice has_nan = u.is_nan | v.is_nan;
    Slice u_counts = choose(has_nan, u.is_nan, u.is_infinite), v_counts = choose(has_nan, v.is_nan, v.is_infinite);
    Special special = {u_counts | v_counts, has_nan | (u_counts & v_counts & opposed),
                       (u_negative | ~u_counts) & (v_negative | ~v_counts)};
    return pack_extended(u.format, exact_sum(with_room(u), with_room(v), opposed, SPARE_BITS), special);
}

// The product is negated if either significand is negative.
INLINE Extended extended_multiply(FloatFormat format, Number u, Number v) {
    Exact plain = exact_product(format, u, v, SPARE_BITS);
    Slice has_zero = sign_if_zero(plain) >> 31, turned = (u.significand | v.significand) >> 31;
    Exact exact = {choose(turned, ~plain.below, plain.floor), choose(turned, ~plain.floor, plain.below),
                   choose(has_zero, every(least_exponent(format)), plain.exponent), plain.flipped ^ turned};
    Slice applies = is_special(u) | is_special(v);
    return pack_extended(
        format, exact, (Special){applies, u.is_nan | v.is_nan | (applies & has_zero), is_negative(u) ^ is_negative(v)});
}

INLINE Extended normalised(Number number) {
    return extended_add(
        number, (Number){number.format, .exponent = every(least_exponent(number.format)), .flipped = every(-1)});
}

INLINE Slice extended_to_ieee(FloatFormat format, Number number) {
    Slice special = choose(number.is_nan, every(magnitude_mask(format)), every(infinity_of(format)));
    return choose(is_special(number), special | (is_negative(number) & sign_bit(format)),
                  pack_ieee(format, number, infinity_of(format)));
}

INLINE Slice integer_log2(Number number) {
    const int32_t largest = magnitude_mask(number.format);
    Slice log = bit_length(absolute(number.significand)) + number.exponent - (number.format.fraction + 1);
    return choose(is_special(number), largest + number.is_infinite,
                  choose(number.significand == 0, every(~largest), log));
}

// USR can make arithmetic and compares read a subnormal single as zero.
#define FLUSHED(singles, usr) \
    ((singles) & ~((((singles) & infinity_of(format_sf)) == 0) & ((usr) & USR_FLUSH_SINGLES ? INT32_MAX : 0)))
INLINE Words flushed_singles(Words singles, uint32_t usr) { return FLUSHED(singles, usr); }

// In EACH_LANE: an operand or a result with its extension bits.
#define QF32(v, x) unpack_extended(format_qf32, GET(v), GET(x))
#define QF16(v, x) unpack_extended(format_qf16, GET(v), GET(x))
#define SF(v, usr) unpack_extended_ieee(format_sf, FLUSHED(GET(v), usr))
#define HF(v) unpack_extended_ieee(format_hf, GET(v))
#define PUT_EXTENDED(v, x, value)                       \
    do {                                                \
        Extended result = value;                        \
        PUT(v, result.lanes), PUT(x, result.extension); \
    } while (0)
