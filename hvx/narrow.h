// Saturating two vectors' lanes into one vector of lanes half as wide. The names give the sources' lanes, then the
// result's. narrow_ interleaves the two, with `low` in the even lanes; pack_ puts `low` before `high`.
#pragma once

#include "hvx/permute.h"

#ifdef MARKS_SATURATION
#define CLAMP(Type, v, LOW, HIGH) BY_LANES(Type, within(LANE(v), LOW, HIGH))
#else
#define CLAMP(Type, v, LOW, HIGH) vmin(vmax(v, (Type){0} + (LOW)), (Type){0} + (HIGH))
#endif
#define DEFINE_NARROWING(name, Type, LOW, HIGH)                                                           \
    INLINE Vector narrow_##name(Type high, Type low) {                                                    \
        return narrow(CLAMP(Type, high, LOW, HIGH), CLAMP(Type, low, LOW, HIGH));                         \
    }                                                                                                     \
    INLINE UBytes pack_##name(Type high, Type low) {                                                      \
        UBytes upper = (UBytes)CLAMP(Type, high, LOW, HIGH), lower = (UBytes)CLAMP(Type, low, LOW, HIGH); \
        return SHUFFLE(upper, lower, FROM_EVEN, (sizeof low[0] / 2));                                     \
    }

// Of every 16 bytes that the host packs, the first 8 come from `low` and the rest from `high`.
#define FROM_INTERLEAVED_GROUPS(i, size) (i / 16 * 16 + i / size % 2 * 8 + i % 16 / size / 2 * size + i % size)
#define DEFINE_HOST_NARROWING(name, Type, instruction)                                                \
    INLINE Vector narrow_##name(Type high, Type low) {                                                \
        UBytes packed = BY_PARTS(UBytes, X86(instruction)(PART(low), PART(high)));                    \
        return (Vector){.ub = SHUFFLE(packed, packed, FROM_INTERLEAVED_GROUPS, (sizeof low[0] / 2))}; \
    }                                                                                                 \
    INLINE UBytes pack_##name(Type high, Type low) {                                                  \
        UBytes packed = BY_PARTS(UBytes, X86(instruction)(PART(low), PART(high)));                    \
        return SHUFFLE(packed, packed, FROM_DEALT, 8);                                                \
    }

#if X86_BYTES
DEFINE_HOST_NARROWING(h_b, Halves, packs_epi16)
DEFINE_HOST_NARROWING(h_ub, Halves, packus_epi16)
DEFINE_HOST_NARROWING(w_h, Words, packs_epi32)
#else
DEFINE_NARROWING(h_b, Halves, INT8_MIN, INT8_MAX)
DEFINE_NARROWING(h_ub, Halves, 0, UINT8_MAX)
DEFINE_NARROWING(w_h, Words, INT16_MIN, INT16_MAX)
#endif

#if X86_BYTES >= 32
DEFINE_HOST_NARROWING(w_uh, Words, packus_epi32)
#else
DEFINE_NARROWING(w_uh, Words, 0, UINT16_MAX)
#endif

DEFINE_NARROWING(uh_ub, UHalves, 0, UINT8_MAX)
DEFINE_NARROWING(uw_uh, UWords, 0, UINT16_MAX)

// (v + half a unit) >> count, for a count below half the lane's width. The sum stops at the top of the lane, where the
// narrowed result saturates anyway.
INLINE Halves shift_rounding_h(Halves v, unsigned count) { return vadd_sat(v, splat_h(1 << count >> 1).h) >> count; }
INLINE UHalves shift_rounding_uh(UHalves v, unsigned count) {
    return vadd_sat(v, splat_h(1 << count >> 1).uh) >> count;
}
INLINE UWords shift_rounding_uw(UWords v, unsigned count) { return vadd_sat(v, splat(1 << count >> 1).uw) >> count; }
INLINE Words shift_rounding_w(Words v, unsigned count) {
    int32_t bias = 1 << count >> 1;
    return (CLAMP(Words, v, INT32_MIN, INT32_MAX - bias) + bias) >> count;
}
