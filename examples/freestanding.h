// All that a one-file Hexagon Linux program needs in place of a C library: start-up, system calls, the helpers that
// the compiler calls, and HVX's types. The program defines main as usual.
#pragma once

#include "examples/hvx_types.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __HEXSIM_NATIVE__ // the host has a C library
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#else
#include "examples/compiler_helpers.h"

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
#endif
