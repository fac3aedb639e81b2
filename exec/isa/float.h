// The common cases of floating point, on the host's unit (see exec/cpu/host_float.h). Where Hexagon differs from a
// host, in NaNs, in tininess and in what an instruction may raise, one rarely taken test leads to
// exec/isa/soft_float.h.
#pragma once

#include "exec/cpu/host_float.h"
#include "exec/isa/arithmetic.h"
#include "exec/isa/seeds.h"

// Opens a function whose operations obey the host's rounding mode and raise its flags. gcc needs -frounding-math.
// It also takes llrint for free of flags, and would move it above the test that guards it unless its input is pinned.
#ifdef __clang__
#define USES_HOST_FLOAT _Pragma("STDC FENV_ACCESS ON")
#define PIN(variable)
#else
#define USES_HOST_FLOAT
#define PIN(variable) __asm__ volatile("" : "+r"(variable))
#endif

typedef union Single {
    uint32_t bits;
    float value;
} Single;

typedef union Double {
    uint64_t bits;
    double value;
} Double;

INLINE float sf_value(uint32_t bits) { return (Single){.bits = bits}.value; }
INLINE double df_value(uint64_t bits) { return (Double){.bits = bits}.value; }
INLINE uint32_t sf_bits(float value) { return (Single){.value = value}.bits; }
INLINE uint64_t df_bits(double value) { return (Double){.value = value}.bits; }

INLINE uint32_t sf_negate(uint32_t x) { return sf_bits(-sf_value(x)); }

INLINE uint64_t raise_flags(uint32_t *usr, Flagged result) {
    *usr |= result.flags;
    return result.value;
}

INLINE uint64_t canonical(Format format, uint64_t x) { return UNLIKELY(is_nan(format, x)) ? nan_of(format) : x; }

// These take and give floats, so that a chain of operations stays in the host's vector registers.
__attribute__((cold)) float soft_fma_raising(uint32_t *usr, float x, float s, float t);
__attribute__((cold, const)) float soft_single_nan(void);

// A sum that is tiny is also exact, so sums need no test of tininess.
INLINE uint32_t sf_add(uint32_t s, uint32_t t) {
    USES_HOST_FLOAT
    float sum = sf_value(s) + sf_value(t);
    if (UNLIKELY(__builtin_isunordered(sum, sum))) sum = soft_single_nan();
    return sf_bits(sum);
}
INLINE uint64_t df_add(uint64_t s, uint64_t t) {
    USES_HOST_FLOAT
    return canonical(DF, df_bits(df_value(s) + df_value(t)));
}
INLINE uint32_t sf_sub(uint32_t s, uint32_t t) { return sf_add(s, sf_negate(t)); }
INLINE uint64_t df_sub(uint64_t s, uint64_t t) { return df_add(s, t ^ sign_of(DF)); }

// The host's x + s * t lacks a flag if it was tiny only before rounding, or if it is infinity * 0 + a quiet NaN.
INLINE uint32_t checked_product(uint32_t *usr, float result, uint32_t x, uint32_t s, uint32_t t) {
    USES_HOST_FLOAT
    if (UNLIKELY(!__builtin_islessgreater(__builtin_fabsf(result), __FLT_MIN__)))
        result = soft_fma_raising(usr, sf_value(x), sf_value(s), sf_value(t));
    return sf_bits(result);
}

INLINE uint32_t sf_multiply(uint32_t *usr, uint32_t s, uint32_t t) {
    USES_HOST_FLOAT
    return checked_product(usr, sf_value(s) * sf_value(t), 0, s, t);
}

INLINE uint32_t sf_fma(uint32_t *usr, uint32_t x, uint32_t s, uint32_t t) {
    USES_HOST_FLOAT
    return checked_product(usr, __builtin_fmaf(sf_value(s), sf_value(t), sf_value(x)), x, s, t);
}

INLINE uint32_t sf_fma_scaled(uint32_t *usr, uint32_t x, uint32_t s, uint32_t t, int scale) {
    if (UNLIKELY(scale || !magnitude_of(SF, x))) return raise_flags(usr, soft_fma(x, s, t, scale, rounding_of(*usr)));
    return sf_fma(usr, x, s, t);
}

// ":lib" raises no flag, so the host may do it only when it rounds to nearest, inexact is already set, and no other
// flag can come of it. In double precision the product is exact and the sum cannot leave the range; narrowing the sum
// then rounds as if once, unless it lies just halfway between two singles.
INLINE uint32_t sf_fma_lib(uint32_t *usr, uint32_t x, uint32_t s, uint32_t t) {
    USES_HOST_FLOAT
    bool host_may = (*usr & (3 << USR_ROUNDING_SHIFT | USR_FLOAT_INEXACT)) == USR_FLOAT_INEXACT;
    if (LIKELY(host_may && is_finite(SF, x) && is_finite(SF, s) && is_finite(SF, t))) {
        double sum = (double)sf_value(s) * sf_value(t) + sf_value(x);
        uint64_t magnitude = magnitude_of(DF, df_bits(sum));
        bool in_range = magnitude - power_of_two(DF, -126) < power_of_two(DF, 127) - power_of_two(DF, -126);
        bool plain_zero = !magnitude & (x != sign_of(SF)), halfway = zext(magnitude, 29) == 1 << 28;
        if (LIKELY((in_range | plain_zero) & !halfway)) return sf_bits((float)sum);
    }
    *usr |= host_float_flags(); // so that the next one knows of an inexact that only the host has seen
    return soft_fma_lib(x, s, t);
}

// dfmpyfix: of a subnormal factor and a large one, the first gains what the second loses.
INLINE uint64_t df_balance_factor(uint64_t s, uint64_t t) {
    bool s_large = is_finite(DF, s) && exponent_of(DF, s) >= 512,
         t_large = is_finite(DF, t) && exponent_of(DF, t) >= 512;
    if (UNLIKELY(float_class(DF, s) == FLOAT_SUBNORMAL && t_large)) return soft_scale(DF, s, 52);
    if (UNLIKELY(float_class(DF, t) == FLOAT_SUBNORMAL && s_large)) return soft_scale(DF, s, -52);
    return s;
}

INLINE Seed raise_seed_flags(uint32_t *usr, Seed seed) {
    *usr |= seed.flags;
    return seed;
}

INLINE Seed division_seed(uint32_t *usr, uint32_t s, uint32_t t) {
    int numerator = exponent_of(SF, s), denominator = exponent_of(SF, t);
    int quotient = numerator - denominator + bias_of(SF);
    if (UNLIKELY(numerator < SEED_MIN_NUMERATOR || !is_finite(SF, s) || denominator < SEED_MIN_DENOMINATOR ||
                 denominator > SEED_MAX_DENOMINATOR || quotient < SEED_MIN_QUOTIENT || quotient > SEED_MAX_QUOTIENT))
        return raise_seed_flags(usr, unusual_division_seed(s, t));
    return (Seed){.s = s, .t = t, .estimate = reciprocal_estimate(t)};
}

INLINE Seed root_seed(uint32_t *usr, uint32_t s) {
    if (UNLIKELY(s >= infinity_of(SF) || exponent_of(SF, s) < SEED_MIN_RADICAND))
        return raise_seed_flags(usr, unusual_root_seed(s));
    return (Seed){.s = s, .estimate = reciprocal_root_estimate(s)};
}

// An integer that orders as the number does, with -0 below +0.
INLINE int64_t float_rank(Format format, uint64_t x) {
    return (int64_t)magnitude_of(format, x) ^ sext(x, format) >> 63;
}

INLINE uint64_t float_extreme(uint32_t *usr, Format format, uint64_t s, uint64_t t, bool maximum) {
    if (UNLIKELY(is_nan(format, s) || is_nan(format, t))) {
        *usr |= signal_of(format, s) | signal_of(format, t);
        return canonical(format, is_nan(format, s) ? t : s);
    }
    return (float_rank(format, s) > float_rank(format, t)) == maximum ? s : t;
}

typedef enum Relation { EQUAL, GREATER, AT_LEAST, UNORDERED } Relation;

// These are the quiet comparisons, for which only a signalling NaN is invalid.
#define RELATION_HOLDS(s, t, relation)                         \
    ((relation) == EQUAL      ? (s) == (t)                     \
     : (relation) == GREATER  ? __builtin_isgreater(s, t)      \
     : (relation) == AT_LEAST ? __builtin_isgreaterequal(s, t) \
                              : __builtin_isunordered(s, t))

INLINE bool sf_compare(uint32_t s, uint32_t t, Relation relation) {
    USES_HOST_FLOAT
    return RELATION_HOLDS(sf_value(s), sf_value(t), relation);
}
INLINE bool df_compare(uint64_t s, uint64_t t, Relation relation) {
    USES_HOST_FLOAT
    return RELATION_HOLDS(df_value(s), df_value(t), relation);
}

// The immediate is four bits of exponent, counted from 2^-6, and six of fraction.
INLINE uint64_t float_make(Format format, bool negative, uint64_t immediate) {
    return (negative ? sign_of(format) : 0) | (power_of_two(format, -6) + (immediate << (fraction_bits(format) - 6)));
}

// Exact, but a NaN stays the host's.
INLINE uint64_t df_widened(uint32_t x) {
    USES_HOST_FLOAT
    return df_bits(sf_value(x));
}
INLINE uint64_t df_from_sf(uint32_t x) { return canonical(DF, df_widened(x)); }

INLINE uint32_t sf_from_df(uint32_t *usr, uint64_t x) {
    USES_HOST_FLOAT
    uint32_t result = sf_bits((float)df_value(x));
    if (UNLIKELY(magnitude_of(SF, result) == smallest_normal(SF)) && magnitude_of(DF, x) < power_of_two(DF, -126))
        *usr |= USR_FLOAT_UNDERFLOW;
    return canonical(SF, result);
}

INLINE uint32_t sf_from_signed(int64_t x) {
    USES_HOST_FLOAT
    return sf_bits((float)x);
}
INLINE uint32_t sf_from_unsigned(uint64_t x) {
    USES_HOST_FLOAT
    return sf_bits((float)x);
}
INLINE uint64_t df_from_signed(int64_t x) {
    USES_HOST_FLOAT
    return df_bits((double)x);
}
INLINE uint64_t df_from_unsigned(uint64_t x) {
    USES_HOST_FLOAT
    return df_bits((double)x);
}

// The host converts what is sure to fit however it is rounded.
INLINE uint64_t df_to_integer(uint32_t *usr, uint64_t x, unsigned bits, bool is_signed, bool chop) {
    USES_HOST_FLOAT
    uint64_t safe_limit = bits == 64 ? df_bits(0x1p63) : is_signed ? df_bits(2147483647.0) : df_bits(4294967295.0);
    if (UNLIKELY((is_signed ? magnitude_of(DF, x) : x) >= safe_limit))
        return raise_flags(usr, soft_to_integer(x, bits, is_signed, chop ? ROUND_TOWARD_ZERO : rounding_of(*usr)));
    PIN(x);
    return chop ? (int64_t)df_value(x) : __builtin_llrint(df_value(x));
}
