// Shifting and counting the bits of each lane.
#pragma once

#include "hvx/lanes.h"

// Before AVX2, clang shifts each lane left by converting 2^count from floating point. For 2^31 that raises the host's
// invalid flag, which is the guest's too, so the shift goes in two steps.
#if defined(__x86_64__) && !defined(__AVX2__)
#define shift_lanes_left(v, count) ((v) << (count) / 2 << ((count) + 1) / 2)
#else
#define shift_lanes_left(v, count) ((v) << (count))
#endif

// A count has a sign just above the bits that span the lane. A negative one may shift everything out, which C cannot do
// in one step, so that shifts by 1 and then by ~count.
#define DEFINE_SHIFT(lane, Type, Unsigned, BITS)                                                                  \
    INLINE Type shift_by_lanes_##lane(Type v, Unsigned count, bool left) {                                        \
        Unsigned reversed = -(count / BITS & 1);                                                                  \
        count = (count ^ reversed) % BITS;                                                                        \
        if (left) return vmux((Type)reversed, v >> 1 >> (Type)count, (Type)shift_lanes_left((Unsigned)v, count)); \
        return vmux((Type)reversed, (Type)shift_lanes_left((Unsigned)v << 1, count), v >> (Type)count);           \
    }

DEFINE_SHIFT(h, Halves, UHalves, 16)
DEFINE_SHIFT(uh, UHalves, UHalves, 16)
DEFINE_SHIFT(w, Words, UWords, 32)
DEFINE_SHIFT(uw, UWords, UWords, 32)

#define shift_by_lanes(v, count, left) FOR_WIDE_LANES(shift_by_lanes, v)(v, count, left)

#if HAVE_VECTOR_BUILTINS
// Sums of 2, 4, then 8 bits.
INLINE UBytes count_ones_in_bytes(UHalves v) {
    v -= v >> 1 & 0x5555;
    v = (v & 0x3333) + (v >> 2 & 0x3333);
    return (UBytes)((v + (v >> 4)) & 0x0f0f);
}
#endif

INLINE UHalves count_ones(UHalves v) {
#if X86_BYTES == 64 && defined(__AVX512BITALG__)
    return BY_PARTS(UHalves, _mm512_popcnt_epi16(PART(v)));
#elif HAVE_VECTOR_BUILTINS
    UBytes counts = count_ones_in_bytes(v);
    return even(counts) + odd(counts);
#else
    return BY_LANES(UHalves, __builtin_popcount(LANE(v)));
#endif
}

INLINE UHalves leading_zeros_h(UHalves v) {
#if X86_BYTES == 64
    UWords evens = (UWords)v << 16 | 0x8000, odds = (UWords)v | 0x8000;
    return narrow_uw(BY_PARTS(UWords, _mm512_lzcnt_epi32(PART(odds))),
                     BY_PARTS(UWords, _mm512_lzcnt_epi32(PART(evens))))
        .uh;
#elif HAVE_VECTOR_BUILTINS
    UNROLLED for (unsigned stage = 0; stage < 4; stage++) v |= v >> (1 << stage);
    return count_ones(~v);
#else
    return BY_LANES(UHalves, LANE(v) ? __builtin_clz(LANE(v)) - 16 : 16);
#endif
}

INLINE UWords leading_zeros_w(UWords v) {
#if X86_BYTES == 64
    return BY_PARTS(UWords, _mm512_lzcnt_epi32(PART(v)));
#elif HAVE_VECTOR_BUILTINS
    UHalves counts = leading_zeros_h((UHalves)v);
    return odd(counts) + (even(counts) & vequal(v >> 16, (UWords){0}));
#else
    return BY_LANES(UWords, LANE(v) ? __builtin_clz(LANE(v)) : 32);
#endif
}

// How many bits at the top equal the sign, itself included.
INLINE UHalves leading_signs_h(Halves v) { return leading_zeros_h((UHalves)(v ^ v >> 15)); }
INLINE UWords leading_signs_w(Words v) { return leading_zeros_w((UWords)(v ^ v >> 31)); }
