// Shifts and rounding of a value that is `bits` wide. The caller cuts the result to that width.
#pragma once

#include "exec/isa/arithmetic.h"

typedef enum Shift { SHIFT_ASR, SHIFT_LSR, SHIFT_ASL, SHIFT_LSL, SHIFT_ROL } Shift;

INLINE uint32_t rotate_word(uint32_t value, unsigned count) { return value << count | value >> (-count & 31); }
INLINE uint64_t rotate_pair(uint64_t value, unsigned count) { return value << count | value >> (-count & 63); }

// The count is below 64, and below `bits` for a rotation.
INLINE uint64_t shift_by(Shift kind, uint64_t value, unsigned bits, unsigned count) {
    switch (kind) {
    case SHIFT_ASR: return sext(value, bits) >> count;
    case SHIFT_LSR: return zext(value, bits) >> count;
    case SHIFT_ROL: return bits == 32 ? rotate_word(value, count) : rotate_pair(value, count);
    default: return value << count;
    }
}

// A count in a register is its low seven bits, signed. A negative one shifts the other way, by 1 to 64.
INLINE bool count_is_negative(uint32_t count) { return count & 64; }

INLINE uint64_t shift_either_way(Shift kind, uint64_t value, unsigned bits, uint32_t count) {
    Shift opposite = kind == SHIFT_ASL ? SHIFT_ASR : kind == SHIFT_LSL ? SHIFT_LSR : SHIFT_LSL;
    uint64_t forward = shift_by(kind, value, bits, count & 63);
    uint64_t backward = shift_by(opposite, shift_by(opposite, value, bits, 1), 64, ~count & 63);
    return count_is_negative(count) ? backward : forward;
}

// Shifts a word left, or right if the count is negative. Counts beyond -31 and 32 give what those two give.
INLINE uint32_t shift_left_sat(uint32_t *usr, uint32_t value, int64_t count) {
    count = count < -31 ? -31 : count > 32 ? 32 : count;
    return sat32(usr, (int64_t)pair(value, 0) >> (32 - count));
}

// Right shifts that round to nearest. A tie goes up, or to the even neighbour ("convergent" rounding).
INLINE int64_t shift_round_up(int64_t value, unsigned count) { return (value + (1LL << count >> 1)) >> count; }

INLINE int64_t shift_round_even(int64_t value, unsigned count) {
    int64_t is_even = count != 0 && !(value >> count & 1);
    return (value + (1LL << count >> 1) - is_even) >> count;
}

// What saturates is the sum, before the shift.
INLINE uint32_t round_word(uint32_t *usr, uint32_t value, unsigned count, bool saturate) {
    int64_t sum = sext32(value) + (1LL << count >> 1);
    return (saturate ? sat32(usr, sum) : sum) >> count;
}
