#include "exec/isa/soft_float.h"

// significand * 2^exponent. Bit 0 of the significand may stand for lower bits that were lost, if it lies well below the
// place where the number will be rounded.
typedef struct Number {
    bool negative;
    int exponent;
    uint64_t significand;
} Number;

static Number unpack(Format format, uint64_t x) {
    int exponent = exponent_of(format, x);
    uint64_t fraction = x & (smallest_normal(format) - 1);
    return (Number){x & sign_of(format), (exponent ? exponent : 1) - bias_of(format) - (int)fraction_bits(format),
                    exponent ? fraction | smallest_normal(format) : fraction};
}

// Moves the leading one of a non-zero number up to bit `top`.
static Number normalize(Number n, int top) {
    int shift = __builtin_clzll(n.significand) - (63 - top);
    return (Number){n.negative, n.exponent - shift, n.significand << shift};
}

static uint64_t shift_right_sticky(uint64_t value, int shift) {
    if (shift >= 64) return value != 0;
    return value >> shift | ((value & ((1ULL << shift) - 1)) != 0);
}

static bool rounds_away(bool negative, Rounding rounding) { return rounding == (negative ? ROUND_DOWN : ROUND_UP); }

// The significand without its lowest `dropped` bits, of which there are at least two.
static Flagged round_off(Number n, int dropped, Rounding rounding) {
    uint64_t quarters = shift_right_sticky(n.significand, dropped - 2);
    unsigned increment = rounding == ROUND_NEAREST ? 1 + (quarters >> 2 & 1) : 3 * rounds_away(n.negative, rounding);
    return (Flagged){(quarters + increment) >> 2, quarters & 3 ? USR_FLOAT_INEXACT : 0};
}

// Rounds a non-zero number, judging tininess first.
static inline Flagged pack(Format format, Number n, Rounding rounding) {
    n = normalize(n, 63);
    int exponent = n.exponent + 63 + bias_of(format);
    bool tiny = exponent < 1;
    Flagged result = round_off(n, 63 - (int)fraction_bits(format) + (tiny ? 1 - exponent : 0), rounding);
    if (tiny && result.flags) result.flags |= USR_FLOAT_UNDERFLOW;
    // The leading one adds the last 1 to the exponent, and a carry out of the fraction another.
    if (!tiny) result.value += (uint64_t)(exponent - 1) << fraction_bits(format);
    if (result.value >= infinity_of(format)) {
        bool to_infinity = rounding == ROUND_NEAREST || rounds_away(n.negative, rounding);
        result = (Flagged){infinity_of(format) - !to_infinity, USR_FLOAT_OVERFLOW | USR_FLOAT_INEXACT};
    }
    result.value |= n.negative ? sign_of(format) : 0;
    return result;
}

// For non-zero numbers of at most 48 significant bits.
static Number add(Number a, Number b) {
    a = normalize(a, 62);
    b = normalize(b, 62);
    bool a_larger = a.exponent != b.exponent ? a.exponent > b.exponent : a.significand > b.significand;
    Number sum = a_larger ? a : b, other = a_larger ? b : a;
    uint64_t aligned = shift_right_sticky(other.significand, sum.exponent - other.exponent);
    sum.significand += a.negative == b.negative ? aligned : -aligned;
    return sum;
}

// The product of two numbers, one of which is infinite or a NaN.
static Flagged non_finite_product(Format format, uint64_t s, uint64_t t) {
    if (is_nan(format, s) || is_nan(format, t))
        return (Flagged){nan_of(format), signal_of(format, s) | signal_of(format, t)};
    if (!magnitude_of(format, s) || !magnitude_of(format, t)) return (Flagged){nan_of(format), USR_FLOAT_INVALID};
    return (Flagged){infinity_of(format) | ((s ^ t) & sign_of(format)), 0};
}

static bool are_opposite_infinities(uint32_t x, uint64_t y) {
    return float_class(SF, x) == FLOAT_INFINITE && (x ^ y) == sign_of(SF);
}

Flagged soft_fma(uint32_t x, uint32_t s, uint32_t t, int scale, Rounding rounding) {
    if (!is_finite(SF, s) || !is_finite(SF, t)) {
        Flagged product = non_finite_product(SF, s, t);
        if (are_opposite_infinities(x, product.value)) return (Flagged){nan_of(SF), USR_FLOAT_INVALID};
        return is_nan(SF, x) ? (Flagged){nan_of(SF), product.flags | signal_of(SF, x)} : product;
    }
    if (!is_finite(SF, x)) return (Flagged){is_nan(SF, x) ? nan_of(SF) : x, signal_of(SF, x)};

    Number a = unpack(SF, s), b = unpack(SF, t), addend = unpack(SF, x);
    Number product = {a.negative != b.negative, a.exponent + b.exponent, a.significand * b.significand};
    if (!product.significand && !addend.significand) return (Flagged){x, 0};
    Number sum = !product.significand ? addend : !addend.significand ? product : add(product, addend);
    if (!sum.significand) return (Flagged){rounding == ROUND_DOWN ? sign_of(SF) : 0, 0};
    sum.exponent += scale;
    return pack(SF, sum, rounding);
}

uint32_t soft_fma_lib(uint32_t x, uint32_t s, uint32_t t) {
    bool finite_factors = is_finite(SF, s) && is_finite(SF, t);
    if (!finite_factors && are_opposite_infinities(x, non_finite_product(SF, s, t).value)) return 0;
    Flagged sum = soft_fma(x, s, t, 0, ROUND_NEAREST);
    return sum.flags & USR_FLOAT_OVERFLOW ? sum.value - 1 : sum.value;
}

uint64_t soft_scale(Format format, uint64_t x, int scale) {
    Number n = unpack(format, x);
    n.exponent += scale;
    return pack(format, n, ROUND_NEAREST).value;
}

Flagged soft_finish_product(uint64_t partial, uint64_t s, uint64_t t, Rounding rounding) {
    if (!is_finite(DF, s) || !is_finite(DF, t)) return non_finite_product(DF, s, t);
    if (!magnitude_of(DF, s) || !magnitude_of(DF, t)) return (Flagged){(s ^ t) & sign_of(DF), 0};

    // The high words' product counts units of 2^64 and the partial sum units of 2^31. Units of 2^43 fit in 64 bits.
    Number a = unpack(DF, s), b = unpack(DF, t);
    Number product = {a.negative != b.negative, a.exponent + b.exponent + 43,
                      (df_high_significand(s) * df_high_significand(t) << 21) + shift_right_sticky(partial, 12)};
    // dfmpyfix leaves a factor subnormal only if the product is too small to represent.
    if (!exponent_of(DF, s) || !exponent_of(DF, t)) product.exponent = -4 * bias_of(DF);
    return pack(DF, product, rounding);
}

Flagged soft_to_integer(uint64_t x, unsigned bits, bool is_signed, Rounding rounding) {
    if (is_nan(DF, x)) return (Flagged){~0ULL, USR_FLOAT_INVALID};
    if (!magnitude_of(DF, x)) return (Flagged){0, 0};
    Number n = normalize(unpack(DF, x), 63);
    if (n.negative && !is_signed) return (Flagged){0, USR_FLOAT_INVALID};

    uint64_t limit = (~0ULL >> (64 - bits + is_signed)) + n.negative;
    Flagged result = {limit, USR_FLOAT_INVALID};
    if (n.exponent <= 0) {
        // Normalizing brought in 11 zeros, so a shift of less than two places loses nothing.
        Flagged whole =
            n.exponent > -2 ? (Flagged){n.significand >> -n.exponent, 0} : round_off(n, -n.exponent, rounding);
        if (whole.value <= limit) result = whole;
    }
    if (n.negative) result.value = -result.value;
    return result;
}
