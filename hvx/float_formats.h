// The floating-point formats of HVX, and what can be done with them in integer arithmetic.
#pragma once

#include "hvx/slices.h"

typedef struct FloatFormat {
    int bits, fraction, bias;
} FloatFormat;

// A qfloat has the widths and the bias of the IEEE format of its size.
static const FloatFormat format_sf = {32, 23, 127}, format_qf32 = {32, 23, 127}, format_bf = {16, 7, 127};
static const FloatFormat format_hf = {16, 10, 15}, format_qf16 = {16, 10, 15}, format_f8 = {8, 3, 8};

INLINE int exponent_bits(FloatFormat format) { return format.bits - 1 - format.fraction; }
INLINE int32_t top_exponent(FloatFormat format) { return (1 << exponent_bits(format)) - 1; }
INLINE int32_t infinity_of(FloatFormat format) { return top_exponent(format) << format.fraction; }
INLINE int32_t magnitude_mask(FloatFormat format) { return INT32_MAX >> (32 - format.bits); } // also the NaN of results
INLINE int32_t sign_bit(FloatFormat format) { return (int32_t)(1U << (format.bits - 1)); }

// Worth significand * 2^(exponent - fraction), and negated where `flipped` is set.
typedef struct Number {
    FloatFormat format;
    Slice significand, exponent;
    Slice flipped, is_infinite, is_nan;
    Slice is_above; // the significand was rounded down from a little more
    Slice room;     // how far it may move left in a sum
    bool is_ieee;
} Number;

INLINE Slice is_negative(Number number) { return number.flipped ^ number.significand >> 31; }

INLINE Number flipped_if(Slice mask, Number number) {
    number.flipped ^= mask;
    return number;
}

// A subnormal has room to reach the least exponent of V68's qfloat.
INLINE Number unpack_ieee(FloatFormat format, Slice lanes) {
    const int32_t hidden_bit = 1 << format.fraction;
    Slice magnitude = lanes & magnitude_mask(format), field = lanes & infinity_of(format);
    Slice exponent = greater(field >> format.fraction, every(1));
    return (Number){format,
                    .significand = (lanes & (hidden_bit - 1)) | lesser(field, every(hidden_bit)),
                    .exponent = exponent - format.bias,
                    .flipped = sign_extended(lanes, format.bits) >> 31,
                    .is_infinite = magnitude == infinity_of(format),
                    .is_nan = magnitude > infinity_of(format),
                    .room = exponent - (field >> format.fraction),
                    .is_ieee = true};
}

typedef float Floats __attribute__((vector_size(SLICE_BYTES)));

// Of a value that has no more than 24 significant bits. The host then neither rounds nor raises a flag.
INLINE Slice single_bits(Slice value) { return (Slice) __builtin_convertvector(value, Floats); }
INLINE Slice bit_length(Slice value) { return greater((single_bits(value) >> 23) - 126, every(0)); }

// Of a positive value that has no more than 24 significant bits.
INLINE Slice leading_zeros(Slice value) {
#if X86_BYTES == 64
    return HOST_SLICE(_mm512_lzcnt_epi32(OF(value)));
#else
    return 158 - (single_bits(value) >> 23);
#endif
}

// To nearest, for a count from 1 to 31. A tie goes up if bit 0 of `tie_up` is set.
INLINE Slice shifted_to_nearest(Slice value, Slice count, Slice tie_up) {
    return (value + shifted_left(every(1), count - 1) - 1 + (tie_up & 1)) >> count;
}

// The number in an IEEE format. A magnitude beyond `limit` becomes that.
INLINE Slice pack_ieee(FloatFormat format, Number number, int32_t limit) {
    enum { TOP_BIT = 28 };
    Slice magnitude = absolute(number.significand), length = bit_length(magnitude);
    Slice field = number.exponent + length + (format.bias - 1 - number.format.fraction);
    Slice count = lesser(TOP_BIT - format.fraction + greater(1 - field, every(0)), every(TOP_BIT + 2));
    Slice aligned = shifted_left(magnitude, TOP_BIT + 1 - length);
    Slice kept = shifted_to_nearest(aligned, count, choose(number.is_above, number.significand >= 0, aligned >> count));
    Slice base = (clamped(field, 1, top_exponent(format) + 1) - 1) << format.fraction;
    Slice result = (base + lesser(kept, limit - base)) & (magnitude != 0);
    return result | (is_negative(number) & sign_bit(format));
}

// Truncates, and saturates to a word. A NaN goes by its sign.
INLINE Slice truncated(Number number) {
    Slice room = 30 - number.exponent, aligned = number.significand << (30 - number.format.fraction);
    return choose(room < 0, number.flipped ^ INT32_MAX, negated_if(number.flipped, shifted_right(aligned, room)));
}

// The nearest integer to a half. Infinities and NaNs lie beyond any halfword.
INLINE Slice rounded_half(Number number) {
    Slice aligned = number.significand << 7, count = 17 - number.exponent;
    return negated_if(number.flipped, shifted_to_nearest(aligned, count, aligned >> count));
}

// Ordering, on whole vectors. A NaN lies beyond the infinity of its sign.
// - value_order has one zero, and total_order has -0 below +0. The second is its own inverse.
// - extreme is the maximum or the minimum. ieee_extreme gives the usual NaN for any, and signed_extreme a NaN that has
//   the sign of the extreme if that is one, and otherwise the other sign.
#define DEFINE_ORDER(name, Type, Lane)                                                                              \
    INLINE Type filled_##name(int32_t value) { return (Type){0} + (Lane)value; }                                    \
    INLINE Type signs_##name(Type a) { return a >> (Lane)(8 * sizeof(Lane) - 1); }                                  \
    INLINE Type magnitude_##name(Type a) { return a & (Lane)magnitude_mask(format_##name); }                        \
    INLINE Type total_order_##name(Type a) { return a ^ magnitude_##name(signs_##name(a)); }                        \
    INLINE Type value_order_##name(Type a) { return vsub(total_order_##name(a), signs_##name(a)); }                 \
    INLINE Type unordered_##name(Type a, Type b) {                                                                  \
        return vgreater(vmax(magnitude_##name(a), magnitude_##name(b)), filled_##name(infinity_of(format_##name))); \
    }                                                                                                               \
    INLINE Type above_##name(Type a, Type b) { return vgreater(value_order_##name(a), value_order_##name(b)); }     \
    INLINE Type same_##name(Type a, Type b) { return vequal(value_order_##name(a), value_order_##name(b)); }        \
    INLINE Type extreme_##name(bool greatest, Type a, Type b) {                                                     \
        a = total_order_##name(a), b = total_order_##name(b);                                                       \
        return total_order_##name(greatest ? vmax(a, b) : vmin(a, b));                                              \
    }                                                                                                               \
    INLINE Type ieee_extreme_##name(bool greatest, Type a, Type b) {                                                \
        return vmux(unordered_##name(a, b), magnitude_##name(filled_##name(-1)), extreme_##name(greatest, a, b));   \
    }                                                                                                               \
    INLINE Type signed_extreme_##name(bool greatest, Type a, Type b) {                                              \
        Type extreme = extreme_##name(greatest, a, b), is_nan = unordered_##name(extreme, extreme);                 \
        Type nan = vmux(is_nan, extreme, filled_##name(-greatest)) | magnitude_##name(filled_##name(-1));           \
        return vmux(unordered_##name(a, b), nan, extreme);                                                          \
    }

DEFINE_ORDER(sf, Words, int32_t)
DEFINE_ORDER(hf, Halves, int16_t)
DEFINE_ORDER(bf, Halves, int16_t)
DEFINE_ORDER(f8, Bytes, int8_t)

// f8 has its NaN in the place of -0.
INLINE Bytes is_nan_f8(Bytes a) { return vequal(a, filled_f8(INT8_MIN)); }
INLINE Bytes with_sign_f8(Bytes a, Bytes signs) {
    return vmux(vequal(magnitude_f8(a), (Bytes){0}), a, magnitude_f8(a) | (signs & INT8_MIN));
}
