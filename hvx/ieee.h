// IEEE arithmetic, on the host's unit. Every format is worked on as single precision, which holds the narrower ones'
// products exactly. HVX always rounds to nearest and raises no flag, but the host's mode and flags are those of USR. So
// all of this is for use within EACH_FLOAT_LANE, which sets them aside.
#pragma once

#include "hvx/float_formats.h"

// PIN keeps a value's arithmetic between the two changes of mode. Compiled code makes those changes itself.
#if defined(LOWERED)
typedef int FloatMode;
#define PIN(value) (void)(value)
INLINE FloatMode enter_default_mode(void) { return 0; }
INLINE void restore_mode(FloatMode mode) { (void)mode; }
#elif defined(__x86_64__)
typedef uint32_t FloatMode;
#define PIN(value) __asm__ volatile("" : "+x"(value))
INLINE void restore_mode(FloatMode mode) { __asm__ volatile("ldmxcsr %0" : : "m"(mode)); }
INLINE FloatMode enter_default_mode(void) {
    enum { FLAGS = 0x3f, DEFAULT_MODE = 0x1f80 };
    FloatMode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    if (UNLIKELY((mode & ~FLAGS) != DEFAULT_MODE)) restore_mode(DEFAULT_MODE);
    return mode;
}
#else
typedef struct FloatMode {
    uint64_t control, status;
} FloatMode;
#define PIN(value) __asm__ volatile("" : "+w"(value))
INLINE void restore_mode(FloatMode mode) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(mode.control), "r"(mode.status));
}
INLINE FloatMode enter_default_mode(void) {
    FloatMode mode;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr" : "=r"(mode.control), "=r"(mode.status));
    return mode;
}
#endif

#define EACH_FLOAT_LANE(count, ...)                   \
    do {                                              \
        FloatMode guests_mode = enter_default_mode(); \
        EACH_LANE(count, __VA_ARGS__)                 \
        restore_mode(guests_mode);                    \
    } while (0)

INLINE Slice pinned(Slice bits) {
    PIN(bits);
    return bits;
}
INLINE Floats as_floats(Slice bits) { return (Floats)pinned(bits); }
INLINE Slice as_bits(Floats value) { return pinned((Slice)value); }
INLINE Slice is_nan(Slice single) { return (single & INT32_MAX) > infinity_of(format_sf); }

// Read with an ordinary exponent, a subnormal is too large by just as much as it lies below the least normal number.
INLINE Floats widen_finite(FloatFormat format, Slice lanes, Slice top) {
    const int32_t rebias = (format_sf.bias - format.bias) << 23, one_more = 1 << 23;
    Slice ordinary = ((lanes & magnitude_mask(format)) << (23 - format.fraction)) + rebias;
    Slice subnormal = as_bits(as_floats(ordinary + one_more) - (Floats)every(rebias + one_more));
    return as_floats(lesser(ordinary, subnormal) | top | (sign_extended(lanes, format.bits) & INT32_MIN));
}

INLINE Floats from_sf(Slice lanes) { return as_floats(lanes); }
INLINE Floats from_bf(Slice lanes) { return as_floats((Slice)((USlice)lanes << 16)); }
INLINE Floats from_hf(Slice lanes) {
#if HAVE_VECTOR_BUILTINS && defined(__F16C__)
    typedef uint16_t Packed __attribute__((vector_size(SLICE_BYTES / 2)));
    typedef _Float16 HostHalves __attribute__((vector_size(SLICE_BYTES / 2)));
    return __builtin_convertvector((HostHalves) __builtin_convertvector(pinned(lanes), Packed), Floats);
#else
    Slice is_special = (lanes & magnitude_mask(format_hf)) >= infinity_of(format_hf);
    return widen_finite(format_hf, lanes, is_special & infinity_of(format_sf));
#endif
}
INLINE Floats from_f8(Slice lanes) { return widen_finite(format_f8, lanes, lanes == sign_bit(format_f8)); }

// Compiled code converts in any mode, so only what is exact: a word goes in two halves.
INLINE Floats from_integer(Slice value) { return __builtin_convertvector(pinned(value), Floats); }
INLINE Floats from_word(Slice value) { return from_integer(value & ~0xffff) + from_integer(value & 0xffff); }

// The magnitude in a narrower format, with no limit on its exponent. The host rounds a subnormal, as it is added to a
// number whose last place is the same.
INLINE Slice narrow_magnitude(FloatFormat format, Slice single) {
    const int32_t dropped = 23 - format.fraction, rebias = (format_sf.bias - format.bias) << 23;
    const int32_t least_normal = rebias + (1 << 23), anchor = least_normal + (dropped << 23);
    Slice magnitude = lesser(single & INT32_MAX, every(infinity_of(format_sf)));
    Slice normal = shifted_to_nearest(magnitude - rebias, every(dropped), magnitude >> dropped);
    return choose(magnitude < least_normal, as_bits(as_floats(magnitude) + (Floats)every(anchor)) - anchor, normal);
}

INLINE Slice narrow_ieee(FloatFormat format, Slice single) {
    Slice magnitude = lesser(narrow_magnitude(format, single), every(infinity_of(format)));
    return choose(is_nan(single), every(magnitude_mask(format)), magnitude | (single >> 31 & sign_bit(format)));
}

INLINE Slice to_sf(Floats value) {
    Slice single = as_bits(value);
    return choose(is_nan(single), every(INT32_MAX), single);
}
INLINE Slice to_hf(Floats value) { return narrow_ieee(format_hf, as_bits(value)); }
INLINE Slice to_bf(Floats value) { return narrow_ieee(format_bf, as_bits(value)); }

// What is too large becomes NaN, unless USR says to saturate.
INLINE Slice to_f8(Floats value, uint32_t usr) {
    const int32_t largest = magnitude_mask(format_f8), nan = sign_bit(format_f8);
    Slice single = as_bits(value), magnitude = narrow_magnitude(format_f8, single);
    Slice fails = is_nan(single) | (magnitude > (usr & USR_SATURATE_F8 ? INT32_MAX : largest));
    return choose(fails, every(nan), lesser(magnitude, every(largest)) | (single >> 31 & nan & (magnitude != 0)));
}

// What rounding took from a sum (Knuth's TwoSum). It is a NaN if the sum is not finite.
INLINE Floats error_of_sum(Floats a, Floats b) {
    Floats sum = a + b, share = sum - a;
    return (a - (sum - share)) + (b - share);
}

INLINE Slice is_finite_nonzero(Slice single) {
    return ((single & INT32_MAX) > 0) & ((single & INT32_MAX) < infinity_of(format_sf));
}

// If inexact, the neighbour whose last bit is set. Rounding that to a narrower format is as good as rounding once.
INLINE Floats sum_to_odd(Floats a, Floats b) {
    Slice sum = as_bits(a + b), error = as_bits(error_of_sum(a, b)), inexact = is_finite_nonzero(error);
    return as_floats((sum + (inexact & (sum ^ error) >> 31)) | (inexact & 1));
}

// Rounded once, by the method of Boldo and Melquiond.
INLINE Floats sum_of_three(Floats a, Floats b, Floats c) {
    Floats head = a + (b + c), tail = sum_to_odd(error_of_sum(a, b + c), error_of_sum(b, c));
    return as_floats(choose(is_finite_nonzero(as_bits(tail)), as_bits(head + tail), as_bits(head)));
}

// Of halves or bfloats. Their product may lie outside the range of singles, but has so few bits that rounding to double
// precision first does no harm.
INLINE Floats add_product(Floats sum, Floats a, Floats b) {
#if HAVE_VECTOR_BUILTINS && defined(__FMA__)
    return __builtin_elementwise_fma(a, b, sum);
#else
    typedef double Doubles __attribute__((vector_size(2 * SLICE_BYTES)));
    Doubles product = __builtin_convertvector(a, Doubles) * __builtin_convertvector(b, Doubles);
    return __builtin_convertvector(__builtin_convertvector(sum, Doubles) + product, Floats);
#endif
}

// Of the even or the odd halves of words.
INLINE Floats product_of_halves(Slice u, Slice v, int index) {
    return from_hf(u >> 16 * index) * from_hf(v >> 16 * index);
}

// A NaN of either sign gives the largest integer.
INLINE Slice half_to_integer(Slice lanes, int32_t low, int32_t high) {
    Number number = unpack_ieee(format_hf, lanes);
    return choose(number.is_nan, every(high), clamped(rounded_half(number), low, high));
}

// Conversions between bytes and halves take bytes in twos before V79.
INLINE Vector middle_bytes_swapped(Vector v) {
    return (Vector){.uw = (v.uw & 0xff0000ff) | (v.uw >> 8 & 0xff00) | (v.uw << 8 & 0xff0000)};
}
