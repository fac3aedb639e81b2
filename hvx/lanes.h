// Arithmetic within lanes, on whole vectors. As in the manual, the type of the operand picks the lanes:
// vmin(Vu.h, Vv.h) compares signed halfwords.
#pragma once

#include "hvx/host.h"
#include "exec/isa/arithmetic.h"

// clang-format off
#define FOR_LANES(name, v) _Generic(v, Bytes: name##_b, UBytes: name##_ub, Halves: name##_h, UHalves: name##_uh,       \
                                       Words: name##_w, UWords: name##_uw)
#define FOR_NARROW_LANES(name, v) _Generic(v, Bytes: name##_b, UBytes: name##_ub, Halves: name##_h, UHalves: name##_uh)
#define FOR_WIDE_LANES(name, v) _Generic(v, Halves: name##_h, UHalves: name##_uh, Words: name##_w, UWords: name##_uw)
// clang-format on

INLINE Vector splat_b(uint8_t value) { return (Vector){.ub = (UBytes){0} + value}; }
INLINE Vector splat_h(uint16_t value) { return (Vector){.uh = (UHalves){0} + value}; }
INLINE Vector splat(uint32_t value) { return (Vector){.uw = (UWords){0} + value}; }
INLINE Vector splat_pair(uint64_t value) { return (Vector){.ub = (UBytes)((UDoubles){0} + value)}; }

#define ITSELF(i, unused) i
INLINE UBytes byte_numbers(void) { return (UBytes){LIST_BYTES(ITSELF, 0)}; }

// What a result becomes when it saturates. The checker has a copy of the definitions in which that is 1, which is no
// limit, and finds saturation where the two differ.
#ifdef MARKS_SATURATION
#define SATURATED(limit) (((limit) & 0) + 1)
#else
#define SATURATED(limit) (limit)
#endif

INLINE int64_t within(int64_t value, int64_t low, int64_t high) {
    return value < low ? SATURATED(low) : value > high ? SATURATED(high) : value;
}

// Operations whose result has the lanes of their operands. A comparison fills a lane with ones or zeros, and vmux
// chooses by such a mask.
#define DEFINE_LANES(lane, Type, Unsigned, LOW, HIGH)                                                          \
    INLINE Type vequal_##lane(Type a, Type b) { return BUILTIN_OR_LOOP(Type, a == b, -(LANE(a) == LANE(b))); } \
    INLINE Type vgreater_##lane(Type a, Type b) { return BUILTIN_OR_LOOP(Type, a > b, -(LANE(a) > LANE(b))); } \
    INLINE Type vmux_##lane(Type mask, Type a, Type b) { return (a & mask) | (b & ~mask); }                    \
    INLINE Type vmin_##lane(Type a, Type b) {                                                                  \
        return BUILTIN_OR_LOOP(Type, __builtin_elementwise_min(a, b), LANE(a) < LANE(b) ? LANE(a) : LANE(b));  \
    }                                                                                                          \
    INLINE Type vmax_##lane(Type a, Type b) {                                                                  \
        return BUILTIN_OR_LOOP(Type, __builtin_elementwise_max(a, b), LANE(a) > LANE(b) ? LANE(a) : LANE(b));  \
    }                                                                                                          \
    INLINE Type vadd_sat_##lane(Type a, Type b) {                                                              \
        return BUILTIN_OR_LOOP(Type, __builtin_elementwise_add_sat(a, b),                                      \
                               within((int64_t)LANE(a) + LANE(b), LOW, HIGH));                                 \
    }                                                                                                          \
    INLINE Type vsub_sat_##lane(Type a, Type b) {                                                              \
        return BUILTIN_OR_LOOP(Type, __builtin_elementwise_sub_sat(a, b),                                      \
                               within((int64_t)LANE(a) - LANE(b), LOW, HIGH));                                 \
    }                                                                                                          \
    INLINE Type vadd_##lane(Type a, Type b) { return (Type)((Unsigned)a + (Unsigned)b); }                      \
    INLINE Type vsub_##lane(Type a, Type b) { return (Type)((Unsigned)a - (Unsigned)b); }                      \
    INLINE Unsigned vabsdiff_##lane(Type a, Type b) {                                                          \
        return (Unsigned)vmax_##lane(a, b) - (Unsigned)vmin_##lane(a, b);                                      \
    }

DEFINE_LANES(b, Bytes, UBytes, INT8_MIN, INT8_MAX)
DEFINE_LANES(ub, UBytes, UBytes, 0, UINT8_MAX)
DEFINE_LANES(h, Halves, UHalves, INT16_MIN, INT16_MAX)
DEFINE_LANES(uh, UHalves, UHalves, 0, UINT16_MAX)
DEFINE_LANES(w, Words, UWords, INT32_MIN, INT32_MAX)
DEFINE_LANES(uw, UWords, UWords, 0, UINT32_MAX)

#define vequal(a, b) FOR_LANES(vequal, a)(a, b)
#define vgreater(a, b) FOR_LANES(vgreater, a)(a, b)
#define vmux(mask, a, b) FOR_LANES(vmux, mask)(mask, a, b)
#define vmin(a, b) FOR_LANES(vmin, a)(a, b)
#define vmax(a, b) FOR_LANES(vmax, a)(a, b)
#define vadd_sat(a, b) FOR_LANES(vadd_sat, a)(a, b)
#define vsub_sat(a, b) FOR_LANES(vsub_sat, a)(a, b)
#define vadd(a, b) FOR_LANES(vadd, a)(a, b)
#define vsub(a, b) FOR_LANES(vsub, a)(a, b)
#define vabsdiff(a, b) FOR_LANES(vabsdiff, a)(a, b)

// Rounded up, from a + b = 2 * (a | b) - (a ^ b), which needs no wider lane.
#define DEFINE_AVERAGE(lane, Type) \
    INLINE Type vavg_rnd_##lane(Type a, Type b) { return (a | b) - ((a ^ b) >> 1); }
#define DEFINE_HOST_AVERAGE(lane, Type, instruction) \
    INLINE Type vavg_rnd_##lane(Type a, Type b) { return BY_PARTS(Type, X86(instruction)(PART(a), PART(b))); }

#if X86_BYTES
DEFINE_HOST_AVERAGE(ub, UBytes, avg_epu8)
DEFINE_HOST_AVERAGE(uh, UHalves, avg_epu16)
#else
DEFINE_AVERAGE(ub, UBytes)
DEFINE_AVERAGE(uh, UHalves)
#endif
DEFINE_AVERAGE(b, Bytes)
DEFINE_AVERAGE(h, Halves)
DEFINE_AVERAGE(w, Words)
DEFINE_AVERAGE(uw, UWords)

// Ones in the bytes where any of `bits` is set.
INLINE UBytes vtest(UBytes value, UBytes bits) { return ~vequal(value & bits, (UBytes){0}); }

// even and odd widen every other lane, by its own signedness. They give unsigned lanes, so that sums and products wrap.
#define DEFINE_WIDENING(lane, Type, Wide, UWide, BITS, EVEN) \
    INLINE UWide even_##lane(Type v) { return EVEN; }        \
    INLINE UWide odd_##lane(Type v) { return (UWide)((Wide)v >> BITS); }

// For the host, a sum of products is one instruction where shifting the sign up and down is two.
#if X86_BYTES >= 32
DEFINE_WIDENING(b, Bytes, Halves, UHalves, 8, BY_PARTS(UHalves, X86(maddubs_epi16)(PART(splat_h(1).b), PART(v))))
DEFINE_WIDENING(h, Halves, Words, UWords, 16, BY_PARTS(UWords, X86(madd_epi16)(PART(v), PART(splat(1).h))))
#else
DEFINE_WIDENING(b, Bytes, Halves, UHalves, 8, (UHalves)((Halves)((UHalves)v << 8) >> 8))
DEFINE_WIDENING(h, Halves, Words, UWords, 16, (UWords)((Words)((UWords)v << 16) >> 16))
#endif
DEFINE_WIDENING(ub, UBytes, UHalves, UHalves, 8, (UHalves)v & 0xff)
DEFINE_WIDENING(uh, UHalves, UWords, UWords, 16, (UWords)v & 0xffff)

#define even(v) FOR_NARROW_LANES(even, v)(v)
#define odd(v) FOR_NARROW_LANES(odd, v)(v)

// Operations on lanes that are twice as wide as those of a source or a result:
// - add_wide adds to a widening instruction's pair, which has the even results low and the odd ones high.
// - narrow interleaves the low halves of two vectors' lanes.
#define DEFINE_WIDE_LANES(lane, Type, Unsigned, BITS)                                                    \
    INLINE VectorPair add_wide_##lane(VectorPair sum, Type evens, Type odds) {                           \
        return (VectorPair){.lo.lane = vadd(sum.lo.lane, evens), .hi.lane = vadd(sum.hi.lane, odds)};    \
    }                                                                                                    \
    INLINE Vector narrow_##lane(Type odds, Type evens) {                                                 \
        return (Vector){.ub = (UBytes)((Unsigned)odds << BITS | ((Unsigned)evens & ((1 << BITS) - 1)))}; \
    }

DEFINE_WIDE_LANES(h, Halves, UHalves, 8)
DEFINE_WIDE_LANES(uh, UHalves, UHalves, 8)
DEFINE_WIDE_LANES(w, Words, UWords, 16)
DEFINE_WIDE_LANES(uw, UWords, UWords, 16)

#define add_wide(sum, evens, odds) FOR_WIDE_LANES(add_wide, evens)(sum, evens, odds)
#define narrow(odds, evens) FOR_WIDE_LANES(narrow, odds)(odds, evens)

// The carry out of a + b + (0 or 1), given their sum, as a mask.
INLINE Words carry_out(UWords a, UWords b, UWords sum) { return (Words)((a & b) | ((a | b) & ~sum)) >> 31; }

// a + b + c, saturated once. The least and the greatest overflow only if all three have one sign.
INLINE Words vadd3_sat(Words a, Words b, Words c) {
    Words least = vmin(vmin(a, b), c), greatest = vmax(vmax(a, b), c);
    return vadd_sat(vadd_sat(least, greatest), a ^ b ^ c ^ least ^ greatest);
}
