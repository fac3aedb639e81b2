// Widening products and their sums. A scalar operand is a vector with Rt in every word.
#pragma once

#include "hvx/permute.h"

// For SHUFFLE: each lane of `size` bytes has the next of Rt's elements at its top, and the other vector's bytes below.
#define FROM_BYTES(i, size) (i % size == size - 1 ? i / size % 4 + i / 4 * 4 : VLEN + i)
#define FROM_HALVES(i, unused) (i % 4 >= 2 ? i / 4 % 2 * 2 + i % 2 + i / 4 * 4 : VLEN + i)
#define FROM_EVEN_BYTES(i, unused) (i / 4 * 4 + i % 2 * 2)
#define AT_TOP(Rt, SOURCE, size) SHUFFLE(splat(0).ub, splat(Rt).ub, SOURCE, size)

// Halfword i is the signed byte i % 4 of Rt.
INLINE Halves bytes_as_halves(uint32_t Rt) { return (Halves)AT_TOP(Rt, FROM_BYTES, 2) >> 8; }

// Word i is byte i % 4 of Rt.
INLINE UWords unsigned_bytes_as_words(uint32_t Rt) { return (UWords)AT_TOP(Rt, FROM_BYTES, 4) >> 24; }
INLINE UWords signed_bytes_as_words(uint32_t Rt) { return (UWords)((Words)AT_TOP(Rt, FROM_BYTES, 4) >> 24); }

// Word i is the signed halfword i % 2 of Rt.
INLINE UWords halves_as_words(uint32_t Rt) { return (UWords)((Words)AT_TOP(Rt, FROM_HALVES, 0) >> 16); }

// Bytes 0 and 2 of Rt, in turn.
INLINE Vector even_bytes(uint32_t Rt) { return (Vector){.ub = AT_TOP(Rt, FROM_EVEN_BYTES, 0)}; }

// The sum of the two products in each word.
INLINE UWords dot2_h(Halves a, Halves b) {
#if X86_BYTES
    return BY_PARTS(UWords, X86(madd_epi16)(PART(a), PART(b)));
#else
    return even(a) * even(b) + odd(a) * odd(b);
#endif
}

// `sum` plus the widened products. The names give the lanes of both factors.
#define DEFINE_PRODUCT(name, A, B)                                \
    INLINE VectorPair vmpy_##name(VectorPair sum, A a, B b) {     \
        return add_wide(sum, even(a) * even(b), odd(a) * odd(b)); \
    }

DEFINE_PRODUCT(b_b, Bytes, Bytes)
DEFINE_PRODUCT(ub_ub, UBytes, UBytes)
DEFINE_PRODUCT(h_uh, Halves, UHalves)
DEFINE_PRODUCT(uh_h, UHalves, Halves)
DEFINE_PRODUCT(uh_uh, UHalves, UHalves)

// The host widens and multiplies at once but adds neighbouring products, so one of each two is made 0.
#if X86_BYTES >= 32
INLINE VectorPair vmpy_ub_b(VectorPair sum, UBytes a, Bytes b) {
    return add_wide_uh(sum, BY_PARTS(UHalves, X86(maddubs_epi16)(PART(a), PART((UHalves)b & 0x00ff))),
                       BY_PARTS(UHalves, X86(maddubs_epi16)(PART(a), PART((UHalves)b & 0xff00))));
}
#else
DEFINE_PRODUCT(ub_b, UBytes, Bytes)
#endif

#if X86_BYTES
INLINE VectorPair vmpy_h_h(VectorPair sum, Halves a, Halves b) {
    return add_wide_uw(sum, dot2_h(a, (Halves)((UWords)b & 0xffff)), dot2_h(a, (Halves)((UWords)b & 0xffff0000)));
}
#else
DEFINE_PRODUCT(h_h, Halves, Halves)
#endif

// The sum of the two products in each halfword.
INLINE UHalves dot2_b(Bytes a, Bytes b) { return even(a) * even(b) + odd(a) * odd(b); }
INLINE UHalves dot2_ub(UBytes a, Bytes b) {
    VectorPair products = vmpy_ub_b((VectorPair){0}, a, b);
    return products.lo.uh + products.hi.uh;
}

// `sum` plus the four products of bytes in each word.
#define DOT4(sum, a, b) (sum + dot2_h((Halves)even(a), (Halves)even(b)) + dot2_h((Halves)odd(a), (Halves)odd(b)))

#if X86_BYTES == 64 && defined(__AVX512VNNI__)
// The host multiplies unsigned by signed bytes. Other bytes are moved by 128, and the excess is taken out again.
INLINE UWords dot4_ub_b(UWords sum, UBytes a, Bytes b) {
    return BY_PARTS(UWords, _mm512_dpbusd_epi32(PART(sum), PART(a), PART(b)));
}
INLINE UWords dot4_ub_ub(UWords sum, UBytes a, UBytes b) {
    return dot4_ub_b(sum, a, (Bytes)(b ^ 0x80)) - dot4_ub_b((UWords){0}, a, splat_b(0x80).b);
}
INLINE UWords dot4_b_b(UWords sum, Bytes a, Bytes b) {
    return dot4_ub_b(sum, (UBytes)a ^ 0x80, b) - dot4_ub_b((UWords){0}, splat_b(0x80).ub, b);
}
#else
INLINE UWords dot4_ub_b(UWords sum, UBytes a, Bytes b) { return DOT4(sum, a, b); }
INLINE UWords dot4_ub_ub(UWords sum, UBytes a, UBytes b) { return DOT4(sum, a, b); }
INLINE UWords dot4_b_b(UWords sum, Bytes a, Bytes b) { return DOT4(sum, a, b); }
#endif
INLINE UWords dot4_b_ub(UWords sum, Bytes a, UBytes b) { return dot4_ub_b(sum, b, a); }

// `sum` plus the absolute differences in each word.
INLINE UWords sad4(UWords sum, UBytes a, UBytes b) { return dot4_ub_b(sum, vabsdiff(a, b), splat_b(1).b); }
INLINE UWords sad2(UWords sum, UHalves a, UHalves b) { return sum + even(vabsdiff(a, b)) + odd(vabsdiff(a, b)); }

// A sliding window's second position: in each wide lane, the odd lane of the low vector, then the even one of the high.
INLINE Vector slide_b(VectorPair v) { return narrow(v.hi.uh, odd(v.lo.ub)); }
INLINE Vector slide_h(VectorPair v) { return narrow(v.hi.uw, odd(v.lo.uh)); }

// A window of four bytes that starts `offset` bytes into each word of the low vector and ends in the high one. The
// bytes keep their places, so it is their weights that must be rotated.
INLINE UBytes window(VectorPair v, unsigned offset) { return vmux(splat(~0U << 8 * offset).ub, v.lo.ub, v.hi.ub); }
INLINE Vector window_weights(uint32_t Rt, unsigned offset) { return splat(pair(Rt, Rt) << 8 * offset >> 32); }

// `sum` plus the two products in each word, saturated once. Two signed products can reach 2^31, which fits once
// negated.
INLINE Words dot2_sat_h(Words sum, Halves a, Halves b) { return vsub_sat(sum, (Words)-dot2_h(a, b)); }
INLINE Words dot2_sat_uh(Words sum, Halves a, UHalves b) {
    VectorPair products = vmpy_h_uh((VectorPair){0}, a, b);
    return vadd3_sat(sum, products.lo.w, products.hi.w);
}

// The high half of a * b << 1, saturated. Only -32768 squared overflows, and its low half is 0.
INLINE Halves fractional_product(Halves a, Halves b, bool round) {
#if X86_BYTES >= 32
    if (round) {
        Halves wrapped = BY_PARTS(Halves, X86(mulhrs_epi16)(PART(a), PART(b)));
        return wrapped ^ vequal(wrapped, splat_h(0x8000).h);
    }
#endif
#if X86_BYTES
    Halves high = BY_PARTS(Halves, X86(mulhi_epi16)(PART(a), PART(b)));
    UHalves low = (UHalves)a * (UHalves)b;
    return vadd_sat(high, high) + (Halves)(((low >> 14) + (uint16_t)round) >> 1);
#else
    return BY_LANES(Halves, within((LANE(a) * LANE(b) + (round << 14)) >> 15, INT16_MIN, INT16_MAX));
#endif
}

// A word times a halfword has 48 bits. It is kept as two products: (high << 16) + low.
typedef struct LongProduct {
    Words high, low;
} LongProduct;

INLINE LongProduct long_product(Vector words, UWords halves) {
    return (LongProduct){(Words)(odd(words.h) * halves), (Words)(even(words.uh) * halves)};
}

// (a + b + bias) >> count, without the overflow.
INLINE Words shifted_sum(Words a, Words b, int32_t bias, unsigned count) {
    int32_t fraction = (1 << count) - 1;
    return (a >> count) + (b >> count) + (((a & fraction) + (b & fraction) + bias) >> count);
}

// (product + addend) >> 15, saturated.
INLINE Words long_fraction(LongProduct product, Words addend, bool round) {
    return vadd_sat(product.high, product.high + shifted_sum(product.low, addend, round << 14, 15));
}

// The halfword of `table` that the top two bits of each lane pick.
INLINE Vector look_up4(uint64_t table, Vector index) {
    Halves upper = index.h >> 15, second = (Halves)(index.uh << 1) >> 15;
    return (Vector){.h = vmux(upper, vmux(second, splat_h(table >> 48).h, splat_h(table >> 32).h),
                              vmux(second, splat_h(table >> 16).h, splat_h(table).h))};
}
