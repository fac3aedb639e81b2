// Lanes, extension and saturation: the arithmetic that scalar bodies share.
#pragma once

#include "exec/isa/semantics.h"

INLINE int64_t sext(uint64_t value, unsigned bits) { return (int64_t)(value << (64 - bits)) >> (64 - bits); }
INLINE int64_t sext32(uint32_t value) { return (int32_t)value; }
INLINE uint64_t zext(uint64_t value, unsigned bits) { return value & ~0ULL >> (64 - bits); }

// Lane `index` of a register or pair, counted from the low end.
INLINE int64_t lane(uint64_t value, unsigned bits, unsigned index) { return sext(value >> bits * index, bits); }
INLINE uint64_t ulane(uint64_t value, unsigned bits, unsigned index) { return zext(value >> bits * index, bits); }
INLINE int32_t byte(uint64_t value, unsigned index) { return (int8_t)(value >> 8 * index); }
INLINE int32_t ubyte(uint64_t value, unsigned index) { return (uint8_t)(value >> 8 * index); }
INLINE int32_t half(uint64_t value, unsigned index) { return (int16_t)(value >> 16 * index); }
INLINE int32_t uhalf(uint64_t value, unsigned index) { return (uint16_t)(value >> 16 * index); }
INLINE int64_t word(uint64_t value, unsigned index) { return (int32_t)(value >> 32 * index); }
INLINE int64_t uword(uint64_t value, unsigned index) { return (uint32_t)(value >> 32 * index); }

// A value moved to lane `index`, to be ORed into a result.
INLINE uint64_t to_lane(uint64_t value, unsigned bits, unsigned index) { return zext(value, bits) << bits * index; }
INLINE uint64_t pair(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

INLINE uint32_t predicate(bool truth) { return truth ? 0xff : 0; }

// Without a branch, since real signals saturate unpredictably.
INLINE int64_t saturate_to(uint32_t *usr, int64_t value, int64_t low, int64_t high) {
    int64_t result = value < low ? low : value;
    result = result > high ? high : result;
    *usr |= result != value ? USR_OVERFLOW : 0;
    return result;
}

INLINE int64_t sat(uint32_t *usr, int64_t value, unsigned bits) {
    return saturate_to(usr, value, -(1LL << (bits - 1)), (1LL << (bits - 1)) - 1);
}
INLINE int64_t usat(uint32_t *usr, int64_t value, unsigned bits) {
    return saturate_to(usr, value, 0, (1LL << bits) - 1);
}
INLINE int64_t sat32(uint32_t *usr, int64_t value) { return sat(usr, value, 32); }
