// All that a one-file Hexagon Linux program needs in place of a C library: start-up, system calls, the helpers that
// the compiler calls, and HVX's types. The program defines main as usual.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __HVX__
#include <hvx_hexagon_protos.h>

#define VLEN __HVX_LENGTH__
// clang's hexagon_types.h defines these from V65 on only.
typedef int HVX_Vector __attribute__((vector_size(VLEN), aligned(VLEN), may_alias));
typedef int HVX_VectorPair __attribute__((vector_size(2 * VLEN), aligned(VLEN), may_alias));
typedef HVX_Vector HVX_VectorPred;
#define VEC(address) (*(HVX_Vector *)(address))
#endif

// system_call(number, up to six integers or pointers) gives the kernel's result, which is minus errno on failure.
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f) {
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c, r3 __asm__("r3") = d;
    register long r4 __asm__("r4") = e, r5 __asm__("r5") = f, r6 __asm__("r6") = number;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6) : "memory");
    return r0;
}

static inline long write(int descriptor, const void *bytes, size_t size) {
    return system_call(64, descriptor, bytes, size);
}

static inline _Noreturn void exit(int status) {
    system_call(94, status);
    __builtin_unreachable();
}

// The kernel leaves argc at the top of the stack, followed by argv and the environment.
__asm__(".pushsection .text\n"
        ".globl _start\n"
        ".type _start, @function\n"
        ".p2align 2\n"
        "_start: { r0 = memw(sp); r1 = add(sp,#4); fp = #0 }\n"
        "        r2 = addasl(r1,r0,#2)\n"
        "        { r2 = add(r2,#4); call main }\n"
        "        r6 = #94\n"
        "        trap0(#1)\n"
        ".size _start, . - _start\n"
        ".popsection");

// The compiler calls the rest by itself. Debian has no Hexagon build of the library that usually holds them.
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

COMPILER_HELPER uint32_t __hexagon_udivsi3(uint32_t dividend, uint32_t divisor) {
    uint32_t quotient = 0;
    for (int bit = __builtin_clz(divisor | 1) - __builtin_clz(dividend | 1); bit >= 0; bit--) {
        if (dividend >> bit < divisor) continue;
        dividend -= divisor << bit;
        quotient |= 1U << bit;
    }
    return quotient;
}

COMPILER_HELPER uint32_t __hexagon_umodsi3(uint32_t dividend, uint32_t divisor) {
    return dividend - __hexagon_udivsi3(dividend, divisor) * divisor;
}

COMPILER_HELPER int32_t __hexagon_divsi3(int32_t dividend, int32_t divisor) {
    uint32_t quotient = __hexagon_udivsi3(dividend < 0 ? -(uint32_t)dividend : (uint32_t)dividend,
                                          divisor < 0 ? -(uint32_t)divisor : (uint32_t)divisor);
    return (int32_t)((dividend ^ divisor) < 0 ? -quotient : quotient);
}

COMPILER_HELPER int32_t __hexagon_modsi3(int32_t dividend, int32_t divisor) {
    return dividend - __hexagon_divsi3(dividend, divisor) * divisor;
}
