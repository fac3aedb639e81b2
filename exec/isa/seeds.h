// The first step of a division or square root: an 8-bit estimate of the reciprocal, and operands scaled so that the
// Newton steps that follow can neither overflow nor underflow.
#pragma once

#include "exec/isa/soft_float.h"

typedef struct Seed {
    uint32_t s, t;     // the operands to go on with
    uint32_t estimate; // of 1 / t, or of 1 / sqrt(s)
    uint8_t scale;     // the power of two, signed, that undoes the scaling in the final result
    uint8_t flags;
} Seed;

// The exponent fields that need no scaling.
enum {
    SEED_MIN_QUOTIENT = 24,
    SEED_MAX_QUOTIENT = 230,
    SEED_MIN_NUMERATOR = 26,
    SEED_MIN_DENOMINATOR = 2,
    SEED_MAX_DENOMINATOR = 252,
    SEED_MIN_RADICAND = 25,
};

extern const uint8_t reciprocal_fractions[128], reciprocal_root_fractions[128];

static inline uint32_t reciprocal_estimate(uint32_t t) {
    return (t & sign_of(SF)) | power_of_two(SF, 126 - exponent_of(SF, t)) | reciprocal_fractions[t >> 16 & 127] << 15 |
           1;
}

static inline uint32_t reciprocal_root_estimate(uint32_t s) {
    return power_of_two(SF, -1 - ((exponent_of(SF, s) - 127) >> 1)) | reciprocal_root_fractions[s >> 17 & 127] << 15;
}

// For operands that are special, or outside those ranges.
Seed unusual_division_seed(uint32_t s, uint32_t t);
Seed unusual_root_seed(uint32_t s);
