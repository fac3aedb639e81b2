// Long computations on each lane, as floating point needs. A lane of any size is worked on in a word of its own, and a
// vector a *slice* at a time: as much as one host register holds, so that the code is short and its values stay in
// registers.
#pragma once

#include "hvx/bits.h"

// The compiler slices for itself, and wants no loop.
#ifdef LOWERED
#define SLICE_BYTES VLEN
#elif X86_BYTES
#define SLICE_BYTES X86_BYTES
#else
#define SLICE_BYTES 16
#endif

#if defined(__clang__) && defined(LOWERED)
#define SLICE_LOOP UNROLLED
#define LANE_LOOP UNROLLED
#elif defined(__clang__)
#define SLICE_LOOP _Pragma("clang loop unroll(disable)")
#define LANE_LOOP SLICE_LOOP
#else
#define SLICE_LOOP _Pragma("GCC unroll 1")
#define LANE_LOOP SLICE_LOOP
#endif

// A comparison gives a *mask*, with all of a lane's bits set or clear.
typedef int32_t Slice __attribute__((vector_size(SLICE_BYTES), may_alias));
typedef uint32_t USlice __attribute__((vector_size(SLICE_BYTES)));

INLINE Slice every(int32_t value) { return (Slice){0} + value; }
INLINE Slice choose(Slice mask, Slice a, Slice b) { return (a & mask) | (b & ~mask); }
INLINE Slice negated_if(Slice mask, Slice a) { return (Slice)((USlice)(a ^ mask) - (USlice)mask); }
INLINE Slice scaled(Slice a, int bits) { return (Slice)((USlice)a << bits); }
INLINE Slice unsigned_shifted(Slice a, int bits) { return (Slice)((USlice)a >> bits); }
INLINE Slice sign_extended(Slice a, int bits) { return scaled(a, 32 - bits) >> (32 - bits); }

#if HAVE_VECTOR_BUILTINS
INLINE Slice lesser(Slice a, Slice b) { return __builtin_elementwise_min(a, b); }
INLINE Slice greater(Slice a, Slice b) { return __builtin_elementwise_max(a, b); }
INLINE Slice unsigned_lesser(Slice a, Slice b) { return (Slice)__builtin_elementwise_min((USlice)a, (USlice)b); }
INLINE Slice absolute(Slice a) { return __builtin_elementwise_abs(a); }
#else
INLINE Slice lesser(Slice a, Slice b) { return choose(a < b, a, b); }
INLINE Slice greater(Slice a, Slice b) { return choose(a > b, a, b); }
INLINE Slice unsigned_lesser(Slice a, Slice b) { return choose((USlice)a < (USlice)b, a, b); }
INLINE Slice absolute(Slice a) { return negated_if(a >> 31, a); }
#endif

INLINE Slice clamped(Slice a, int32_t low, int32_t high) { return lesser(greater(a, every(low)), every(high)); }

// Like BY_PARTS, for a slice.
#ifdef LOWERED
#define HOST_SLICE(expression) BY_PARTS(Slice, expression)
#define OF(slice) PART(slice)
#else
#define HOST_SLICE(expression) ((Slice)(expression))
#define OF(slice) ((Part)(slice))
#endif

// A count that is negative or above 31 shifts everything out.
#if X86_BYTES >= 32
INLINE Slice shifted_left(Slice a, Slice count) { return HOST_SLICE(X86(sllv_epi32)(OF(a), OF(count))); }
INLINE Slice shifted_right(Slice a, Slice count) { return HOST_SLICE(X86(srav_epi32)(OF(a), OF(count))); }
#else
INLINE Slice shifted_left(Slice a, Slice count) {
    return (Slice)shift_lanes_left((USlice)a, (USlice)count & 31) & ((USlice)count < 32);
}
INLINE Slice shifted_right(Slice a, Slice count) { return a >> unsigned_lesser(count, every(31)); }
#endif

// - high_product is the upper word of a signed product.
// - seldom gives its operand, which is nearly always zero. Compiled code guesses that it is, and so leaves out all the
//   steps that deal with the other case.
#ifdef LOWERED
__attribute__((const)) Part lowered_multiply_evens(Part a, Part b);
__attribute__((const)) Part lowered_seldom(Part bits);

INLINE Slice odd_words(Slice a) { return HOST_SLICE(X86(shuffle_epi32)(OF(a), 0xf5)); }
INLINE Slice even_products(Slice a, Slice b) { return HOST_SLICE(lowered_multiply_evens(OF(a), OF(b))); }
INLINE Slice high_product(Slice a, Slice b) {
    return choose(splat_pair(UINT32_MAX).w, odd_words(even_products(a, b)), even_products(odd_words(a), odd_words(b)));
}
INLINE Slice seldom(Slice bits) { return HOST_SLICE(lowered_seldom(OF(bits))); }
#else
INLINE Slice high_product(Slice a, Slice b) {
    typedef int64_t Longs __attribute__((vector_size(2 * SLICE_BYTES)));
    return __builtin_convertvector(__builtin_convertvector(a, Longs) * __builtin_convertvector(b, Longs) >> 32, Slice);
}
INLINE Slice seldom(Slice bits) { return bits; }
#endif

// Lane `index` of the `count` in each word, without a sign.
INLINE Slice get_lane(const Vector *vector, unsigned slice, unsigned count, unsigned index) {
    unsigned bits = 32 / count;
    return (Slice)((USlice)((const Slice *)vector)[slice] >> bits * index & UINT32_MAX >> (32 - bits));
}

INLINE void put_lane(Vector *vector, unsigned slice, unsigned count, unsigned index, Slice value) {
    unsigned bits = 32 / count;
    USlice mask = (USlice){0} + (UINT32_MAX >> (32 - bits) << bits * index);
    Slice *word = (Slice *)vector + slice;
    *word = choose((Slice)mask, (Slice)((USlice)value << bits * index), *word);
}

// Runs a statement for each lane of a vector that has `count` of them to a word. In it, GET(v) and PUT(v, value) reach
// that lane. A pair has lanes of twice the size: the even ones in its low vector, and the odd ones in its high one.
#define EACH_LANE(count, ...)                                                                   \
    SLICE_LOOP for (unsigned slice = 0; slice < VLEN / SLICE_BYTES; slice++)                    \
        LANE_LOOP for (unsigned lane_index = 0; lane_index < (unsigned)(count); lane_index++) { \
        const unsigned lane_count = (count);                                                    \
        __VA_ARGS__;                                                                            \
    }
#define VECTORS_IN(v) ((unsigned)sizeof(v) / VLEN)
#define LANE_PLACE(v) \
    (Vector *)&(v) + lane_index % VECTORS_IN(v), slice, lane_count / VECTORS_IN(v), lane_index / VECTORS_IN(v)
#define GET(v) get_lane(LANE_PLACE(v))
#define PUT(v, value) put_lane(LANE_PLACE(v), value)
