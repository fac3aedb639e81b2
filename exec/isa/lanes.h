// Arithmetic on all the lanes of a register or pair at once, in one host register. The lane type is always a constant.
#pragma once

#include "exec/isa/arithmetic.h"

// The width in bits, plus one if signed.
typedef enum LaneType { LANES_UB = 8, LANES_B, LANES_UH = 16, LANES_H, LANES_UW = 32, LANES_W } LaneType;

INLINE unsigned lane_bits(LaneType type) { return type & ~1U; }
INLINE bool lane_is_signed(LaneType type) { return type & 1; }
INLINE unsigned lanes_per_pair(LaneType type) { return 64 / lane_bits(type); }

INLINE int64_t lane_of(LaneType type, uint64_t value, unsigned index) {
    return lane_is_signed(type) ? lane(value, lane_bits(type), index) : (int64_t)ulane(value, lane_bits(type), index);
}

INLINE int64_t saturate_lane(uint32_t *usr, LaneType type, int64_t value) {
    return lane_is_signed(type) ? sat(usr, value, lane_bits(type)) : usat(usr, value, lane_bits(type));
}

INLINE uint64_t lanes_splat(LaneType type, uint64_t value) {
    return zext(value, lane_bits(type)) * (~0ULL / zext(~0ULL, lane_bits(type)));
}

INLINE uint64_t lanes_top_bits(LaneType type) { return lanes_splat(type, 1ULL << (lane_bits(type) - 1)); }

// Exclusive-ORed into lanes, this makes them unsigned and keeps their order and differences.
INLINE uint64_t lanes_bias(LaneType type) { return lane_is_signed(type) ? lanes_top_bits(type) : 0; }

// A mask: all ones in each lane whose top bit is set.
INLINE uint64_t lanes_negative(LaneType type, uint64_t value) {
    return ((value & lanes_top_bits(type)) >> (lane_bits(type) - 1)) * zext(~0ULL, lane_bits(type));
}

INLINE uint64_t select_bits(uint64_t mask, uint64_t if_set, uint64_t if_clear) {
    return if_clear ^ ((if_set ^ if_clear) & mask);
}

// The top bits stay out of the sum, so that no carry crosses into the next lane.
INLINE uint64_t lanes_add(LaneType type, uint64_t a, uint64_t b) {
    uint64_t top = lanes_top_bits(type);
    return ((a & ~top) + (b & ~top)) ^ ((a ^ b) & top);
}

INLINE uint64_t lanes_sub(LaneType type, uint64_t a, uint64_t b) {
    uint64_t top = lanes_top_bits(type);
    return ((a | top) - (b & ~top)) ^ ((a ^ ~b) & top);
}

INLINE uint64_t lanes_equal(LaneType type, uint64_t a, uint64_t b) {
    uint64_t top = lanes_top_bits(type), different = a ^ b;
    return lanes_negative(type, ~(((different & ~top) + ~top) | different));
}

// Where the top bits differ they decide, and elsewhere the sign of the difference does.
INLINE uint64_t lanes_greater(LaneType type, uint64_t a, uint64_t b) {
    return lanes_negative(type, select_bits(a ^ b, lane_is_signed(type) ? b : a, lanes_sub(type, b, a)));
}

INLINE uint64_t lanes_max(LaneType type, uint64_t a, uint64_t b) {
    return select_bits(lanes_greater(type, a, b), a, b);
}
INLINE uint64_t lanes_min(LaneType type, uint64_t a, uint64_t b) {
    return select_bits(lanes_greater(type, a, b), b, a);
}

// Each lane's most positive value, or its most negative where `toward` is negative.
INLINE uint64_t lanes_signed_limit(LaneType type, uint64_t toward) {
    return ~lanes_top_bits(type) ^ lanes_negative(type, toward);
}

INLINE uint64_t lanes_clip(uint32_t *usr, uint64_t overflowed, uint64_t limit, uint64_t wrapped) {
    *usr |= overflowed ? USR_OVERFLOW : 0;
    return select_bits(overflowed, limit, wrapped);
}

INLINE uint64_t lanes_add_sat(uint32_t *usr, LaneType type, uint64_t a, uint64_t b) {
    uint64_t sum = lanes_add(type, a, b);
    if (!lane_is_signed(type)) return lanes_clip(usr, lanes_negative(type, select_bits(a ^ b, ~sum, a)), ~0ULL, sum);
    return lanes_clip(usr, lanes_negative(type, ~(a ^ b) & (a ^ sum)), lanes_signed_limit(type, a), sum);
}

INLINE uint64_t lanes_sub_sat(uint32_t *usr, LaneType type, uint64_t a, uint64_t b) {
    uint64_t difference = lanes_sub(type, a, b);
    if (!lane_is_signed(type)) return lanes_clip(usr, lanes_greater(type, b, a), 0, difference);
    return lanes_clip(usr, lanes_negative(type, (a ^ b) & (a ^ difference)), lanes_signed_limit(type, a), difference);
}

// (a + b) >> 1, or (a + b + 1) >> 1, without the extra bit that the sum would need.
INLINE uint64_t lanes_average(LaneType type, uint64_t a, uint64_t b, bool round_up) {
    uint64_t bias = lanes_bias(type), half_of_different = (a ^ b) >> 1 & ~lanes_top_bits(type);
    a ^= bias;
    b ^= bias;
    return (round_up ? (a | b) - half_of_different : (a & b) + half_of_different) ^ bias;
}

// A vector predicate has one bit for each byte of a mask.
INLINE uint32_t mask_to_predicate(uint64_t mask) { return (mask & 0x8040201008040201) * 0x0101010101010101 >> 56; }

INLINE uint64_t predicate_to_mask(uint32_t bits) {
    uint64_t own_bit = lanes_splat(LANES_UB, bits) & 0x8040201008040201;
    return lanes_negative(LANES_UB, own_bit + 0x7f7f7f7f7f7f7f7f);
}

// The even or odd lanes of a pair, side by side.
INLINE uint32_t lanes_pick(LaneType type, uint64_t value, bool odd) {
    unsigned bits = lane_bits(type);
    uint32_t result = 0;
    for (unsigned i = 0; i < 32 / bits; i++) result |= to_lane(ulane(value, bits, 2 * i + odd), bits, i);
    return result;
}

// The even or odd lanes of two pairs, in turn.
INLINE uint64_t lanes_shuffle(LaneType type, uint64_t high, uint64_t low, bool odd) {
    unsigned bits = lane_bits(type);
    uint64_t even_lanes = ~0ULL / ((1ULL << bits) + 1);
    return odd ? select_bits(even_lanes, low >> bits, high) : select_bits(even_lanes, low, high << bits);
}

INLINE uint32_t combine_halves(uint32_t high, uint32_t low) { return high << 16 | (low & 0xffff); }

// The high halves of two words, above their low halves.
INLINE uint64_t pack_high_low(uint32_t a, uint32_t b) {
    return pair(combine_halves(a >> 16, b >> 16), combine_halves(a, b));
}

// Saturates signed lanes to a type half as wide, and puts the results in lanes of `result_bits`.
INLINE uint64_t lanes_narrow(uint32_t *usr, LaneType type, uint64_t value, unsigned result_bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < lanes_per_pair(type) / 2; i++)
        result |= to_lane(saturate_lane(usr, type, lane(value, 2 * lane_bits(type), i)), result_bits, i);
    return result;
}
