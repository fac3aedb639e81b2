// Floating point in integer arithmetic: the formats, and the cases that the host's unit gets wrong or cannot do.
// Nothing here reads or changes the host's floating-point state.
#pragma once

#include "exec/cpu/state.h"

// A format, named by its width.
typedef enum Format { SF = 32, DF = 64 } Format;

// In the order of USR's field.
typedef enum Rounding { ROUND_NEAREST, ROUND_TOWARD_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

// In the order of the bits of sfclass's mask.
typedef enum FloatClass { FLOAT_ZERO, FLOAT_NORMAL, FLOAT_SUBNORMAL, FLOAT_INFINITE, FLOAT_NAN } FloatClass;

static inline Rounding rounding_of(uint32_t usr) { return usr >> USR_ROUNDING_SHIFT & 3; }

static inline unsigned fraction_bits(Format format) { return format == SF ? 23 : 52; }
static inline int bias_of(Format format) { return format == SF ? 127 : 1023; }
static inline uint64_t sign_of(Format format) { return 1ULL << (format - 1); }
static inline uint64_t nan_of(Format format) { return ~0ULL >> (64 - format); }
static inline uint64_t smallest_normal(Format format) { return 1ULL << fraction_bits(format); }
static inline uint64_t infinity_of(Format format) { return sign_of(format) - smallest_normal(format); }
static inline uint64_t power_of_two(Format format, int power) {
    return (uint64_t)(bias_of(format) + power) << fraction_bits(format);
}

static inline uint64_t magnitude_of(Format format, uint64_t x) { return x & (sign_of(format) - 1); }
static inline int exponent_of(Format format, uint64_t x) {
    return (int)(magnitude_of(format, x) >> fraction_bits(format));
}
static inline bool is_nan(Format format, uint64_t x) { return magnitude_of(format, x) > infinity_of(format); }
static inline bool is_finite(Format format, uint64_t x) { return magnitude_of(format, x) < infinity_of(format); }

// The invalid flag if x is a signalling NaN.
static inline uint32_t signal_of(Format format, uint64_t x) {
    return is_nan(format, x) && !(x & smallest_normal(format) >> 1) ? USR_FLOAT_INVALID : 0;
}

static inline FloatClass float_class(Format format, uint64_t x) {
    uint64_t magnitude = magnitude_of(format, x);
    FloatClass small = magnitude ? FLOAT_SUBNORMAL : FLOAT_ZERO;
    FloatClass large = is_nan(format, x) ? FLOAT_NAN : FLOAT_INFINITE;
    return magnitude < smallest_normal(format) ? small : is_finite(format, x) ? FLOAT_NORMAL : large;
}

// The 21 bits of a double's significand that lie in its high word, taking it for normal.
static inline uint64_t df_high_significand(uint64_t x) { return (x >> 32 & 0xfffff) | 0x100000; }

// Flags come back by value, so that a caller can keep USR in a register.
typedef struct Flagged {
    uint64_t value;
    uint32_t flags;
} Flagged;

// (x + s * t) * 2^scale in single precision, rounded once. A zero x plus a zero product is x.
Flagged soft_fma(uint32_t x, uint32_t s, uint32_t t, int scale, Rounding rounding);

// The same as ":lib" has it: to nearest, with no flag, and no new infinity or NaN from overflow or cancellation.
uint32_t soft_fma_lib(uint32_t x, uint32_t s, uint32_t t);

// x * 2^scale, for a finite x and a result that is exact.
uint64_t soft_scale(Format format, uint64_t x, int scale);

// Adds the product of the high words of s and t to the partial sum of the other three, and rounds.
Flagged soft_finish_product(uint64_t partial, uint64_t s, uint64_t t, Rounding rounding);

// A double as an integer of `bits` bits.
Flagged soft_to_integer(uint64_t x, unsigned bits, bool is_signed, Rounding rounding);
