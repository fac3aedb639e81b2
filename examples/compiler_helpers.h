// Functions that the compiler calls by itself. Debian has no Hexagon build of the library that usually holds them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COMPILER_HELPER __attribute__((weak, no_builtin))

COMPILER_HELPER void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = (char)byte;
    return to;
}

COMPILER_HELPER void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

COMPILER_HELPER void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

// Division and remainder, unsigned and signed, for one width. `mode` is the compiler's name for it.
#define DIVISION_HELPERS(mode, Unsigned, Signed, leading_zeros)                                              \
    COMPILER_HELPER Unsigned __hexagon_udiv##mode##3(Unsigned dividend, Unsigned divisor) {                  \
        Unsigned quotient = 0;                                                                               \
        for (int bit = leading_zeros(divisor | 1) - leading_zeros(dividend | 1); bit >= 0; bit--) {          \
            if (dividend >> bit < divisor) continue;                                                         \
            dividend -= divisor << bit;                                                                      \
            quotient |= (Unsigned)1 << bit;                                                                  \
        }                                                                                                    \
        return quotient;                                                                                     \
    }                                                                                                        \
    COMPILER_HELPER Unsigned __hexagon_umod##mode##3(Unsigned dividend, Unsigned divisor) {                  \
        return dividend - __hexagon_udiv##mode##3(dividend, divisor) * divisor;                              \
    }                                                                                                        \
    COMPILER_HELPER Signed __hexagon_div##mode##3(Signed dividend, Signed divisor) {                         \
        Unsigned quotient = __hexagon_udiv##mode##3(dividend < 0 ? -(Unsigned)dividend : (Unsigned)dividend, \
                                                    divisor < 0 ? -(Unsigned)divisor : (Unsigned)divisor);   \
        return (Signed)((dividend ^ divisor) < 0 ? -quotient : quotient);                                    \
    }                                                                                                        \
    COMPILER_HELPER Signed __hexagon_mod##mode##3(Signed dividend, Signed divisor) {                         \
        return dividend - __hexagon_div##mode##3(dividend, divisor) * divisor;                               \
    }

DIVISION_HELPERS(si, uint32_t, int32_t, __builtin_clz)
DIVISION_HELPERS(di, uint64_t, int64_t, __builtin_clzll)
