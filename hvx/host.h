// What the compiler and the host offer beyond C's operators. A helper that uses any of it has a plain loop too, which
// is all that HVX_PORTABLE allows: the reference engine runs those, and so checks the rest.
#pragma once

#include "hvx/vector.h"

#if defined(__clang__) && !defined(HVX_PORTABLE)
#define HAVE_VECTOR_BUILTINS 1
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define HAVE_VECTOR_BUILTINS 0
#define UNROLLED
#endif

// X86_BYTES is the width of the host's registers, or 0 without x86 intrinsics. X86(name) is an intrinsic of that width.
#if defined(HVX_PORTABLE) || !defined(__x86_64__)
#define X86_BYTES 0
#elif defined(__AVX512BW__)
#include <immintrin.h>
#define X86_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i Part;
#elif defined(__AVX2__)
#include <immintrin.h>
#define X86_BYTES 32
#define X86(name) _mm256_##name
typedef __m256i Part;
#else
#include <emmintrin.h>
#define X86_BYTES 16
#define X86(name) _mm_##name
typedef __m128i Part;
#endif

#if X86_BYTES
enum { PARTS = VLEN / X86_BYTES };

typedef union Parts {
    UBytes whole;
    Part part[PARTS];
} Parts;

INLINE Part part_of(UBytes vector, unsigned index) { return (Parts){.whole = vector}.part[index]; }

// Builds a vector a host register at a time. In the expression, PART(v) is the same part of another vector.
#define PART(vector) part_of((UBytes)(vector), part_index)
#define BY_PARTS(Type, expression)                                                                                    \
    ({                                                                                                                \
        Parts parts;                                                                                                  \
        UNROLLED for (unsigned part_index = 0; part_index < PARTS; part_index++) parts.part[part_index] = expression; \
        (Type) parts.whole;                                                                                           \
    })
#endif

// Builds a vector with a plain loop. In the expression, `i` is the lane's number and LANE(v) that lane of another
// vector.
#define LANE(vector) ((const __typeof__((vector)[0]) *)&(vector))[i]
#define BY_LANES(Type, expression)                                                         \
    ({                                                                                     \
        __typeof__((Type){0}[0]) lanes[VLEN / sizeof((Type){0}[0])];                       \
        for (unsigned i = 0; i < sizeof lanes / sizeof *lanes; i++) lanes[i] = expression; \
        Type whole;                                                                        \
        __builtin_memcpy(&whole, lanes, VLEN);                                             \
        whole;                                                                             \
    })

#if HAVE_VECTOR_BUILTINS
#define BUILTIN_OR_LOOP(Type, builtin, each_lane) ((Type)(builtin))
#else
#define BUILTIN_OR_LOOP(Type, builtin, each_lane) BY_LANES(Type, each_lane)
#endif

// F(0, x), F(1, x) and so on, once for each byte of a vector.
#define LIST_4(F, x, i) F((i), x), F((i + 1), x), F((i + 2), x), F((i + 3), x)
#define LIST_16(F, x, i) LIST_4(F, x, i), LIST_4(F, x, i + 4), LIST_4(F, x, i + 8), LIST_4(F, x, i + 12)
#define LIST_64(F, x, i) LIST_16(F, x, i), LIST_16(F, x, i + 16), LIST_16(F, x, i + 32), LIST_16(F, x, i + 48)
#if VLEN == 64
#define LIST_BYTES(F, x) LIST_64(F, x, 0)
#else
#define LIST_BYTES(F, x) LIST_64(F, x, 0), LIST_64(F, x, 64)
#endif

// A fixed permutation: byte i of the result is byte SOURCE(i, x) of high:low.
#if HAVE_VECTOR_BUILTINS
#define SHUFFLE(high, low, SOURCE, x) __builtin_shufflevector(low, high, LIST_BYTES(SOURCE, x))
#else
#define SHUFFLE(high, low, SOURCE, x)                               \
    ({                                                              \
        const UBytes sources[] = {low, high};                       \
        BY_LANES(UBytes, ((const uint8_t *)sources)[SOURCE(i, x)]); \
    })
#endif
