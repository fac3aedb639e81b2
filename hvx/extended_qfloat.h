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

// Infinity has the greatest exponent and this significand, and NaN its complement.
INLINE int32_t greatest_significand(FloatFormat format) { return (2 << format.fraction) - 1; }

INLINE Number unpack_extended(FloatFormat format, Slice lanes, Slice extension) {
    Number number = unpack_qfloat(format, lanes);
    number.flipped = sign_extended(extension, format.bits - 15) >> 31;
    number.significand ^= extension >> (format.bits - 8) ^ number.flipped;
    if (format.bits == 32) {
        number.exponent += ((extension & 0x100) != 0) & (256 - ((lanes & 0x80) << 2));
        number.is_above = number.flipped ^ -(extension & 1);
    }
    Slice is_top = number.exponent == greatest_exponent(format);
    number.is_infinite = is_top & (number.significand == greatest_significand(format));
    number.is_nan = is_top & (number.significand == ~greatest_significand(format));
    return number;
}

typedef struct Extended {
    Slice lanes, extension;
} Extended;

// The lanes whose operands decide the result without arithmetic.
typedef struct Special {
    Slice applies, is_nan, is_negative;
} Special;

INLINE Extended pack_extended(FloatFormat format, Exact exact, Special special) {
    const int32_t least = least_exponent(format), greatest = greatest_exponent(format);
    Slice is_wide = exceeds(exact.quarters, format.fraction + 3), exponent = exact.exponent - is_wide;
    Slice quarters = choose(is_wide, exact.quarters >> 1 | (exact.quarters & 1), exact.quarters);
    Slice is_huge = special.applies | (exponent - exceeds(quarters, format.fraction + 2) > greatest);
    Slice is_outside = is_huge | (exponent < least);

    Slice whole = quarters >> 2, rounds_up = (quarters & 3) + (whole & 1) > 2;
    Slice q = rounds_up ^ ((quarters & 3) != 0);
    Slice flipped = choose(special.applies, special.is_negative, exact.flipped ^ (is_outside & quarters >> 31));
    whole = choose(is_outside, is_huge & greatest_significand(format), whole) ^ flipped;
    rounds_up = choose(is_outside, special.is_nan, rounds_up) ^ flipped;
    q = choose(is_outside, special.is_nan | ~special.applies, q) ^ flipped;

    Slice field = choose(is_huge, every(greatest), greater(exponent, every(least))) + format.bias;
    Slice extension = (~whole & 1) << (format.bits - 8) | (rounds_up & 1 << (format.bits - 16));
    if (format.bits == 32) extension |= (field & 0x100) | (q & 1);
    return (Extended){(Slice)((USlice)(whole >> 1) << exponent_bits(format)) | (field & top_exponent(format)),
                      extension};
}

INLINE Slice is_special(Number number) { return number.is_infinite | number.is_nan; }

INLINE Extended extended_add(Number u, Number v) {
    Slice u_negative = is_negative(u), v_negative = is_negative(v), opposed = u_negative ^ v_negative;
    Slice leader = choose(has_greater_exponent(u, v), u.significand, v.significand);
    Slice room = u.format.fraction + 1 - bit_length(leader ^ leader >> 31) - opposed;
    Slice has_nan = u.is_nan | v.is_nan;
    Slice u_counts = choose(has_nan, u.is_nan, u.is_infinite), v_counts = choose(has_nan, v.is_nan, v.is_infinite);
    Special special = {u_counts | v_counts, has_nan | (u_counts & v_counts & opposed),
                       (u_negative | ~u_counts) & (v_negative | ~v_counts)};
    return pack_extended(u.format, exact_sum(u, v, room | ((leader == 0) & INT32_MAX)), special);
}

INLINE Extended extended_multiply(FloatFormat format, Number u, Number v) {
    Slice has_zero = (u.significand == 0) | (v.significand == 0), turned = (u.significand | v.significand) >> 31;
    Exact exact = {product_in_quarters(format, u.format, negated_if(turned, u.significand), v.significand),
                   choose(has_zero, every(least_exponent(format)), u.exponent + v.exponent),
                   u.flipped ^ v.flipped ^ turned};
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
#define SF(v, usr) unpack_ieee(format_sf, FLUSHED(GET(v), usr))
#define HF READ_hf
#define PUT_EXTENDED(v, x, value)                       \
    do {                                                \
        Extended result = value;                        \
        PUT(v, result.lanes), PUT(x, result.extension); \
    } while (0)
