// A small runtime for bare-metal programs, in place of a C library. The program defines main as usual.
#pragma once

#include "examples/hvx_types.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// It knows %c, %s, %p, %d, %i, %u, %x and %%, with the flags - and 0, a width, and the sizes l, ll and z.
__attribute__((format(printf, 1, 2))) int printf(const char *format, ...);

_Noreturn void exit(int status);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

// All memory from here on is free.
extern char heap_start[];

// Runs a function on hardware thread 1, 2 or 3, and waits for it to have returned.
void thread_start(unsigned thread, void (*function)(void *argument), void *argument);
void thread_join(unsigned thread);

// A semihosting call, from r0, r1 and r2 to r1:0. docs/standalone.md lists them.
static inline uint64_t semihost(uint32_t number, uintptr_t first, uintptr_t second) {
    register uint32_t r0 __asm__("r0") = number, r1 __asm__("r1") = first, r2 __asm__("r2") = second;
    __asm__ volatile("trap0(#0)" : "+r"(r0), "+r"(r1) : "r"(r2) : "memory");
    return (uint64_t)r1 << 32 | r0;
}

// Gives the number of bytes written, or -1.
static inline long write(int descriptor, const void *bytes, size_t size) {
    long left = (long)semihost(0x05, (uintptr_t)(uintptr_t[]){descriptor, (uintptr_t)bytes, size}, 0);
    return left < 0 || (size && left == (long)size) ? -1 : (long)size - left;
}

static inline uint64_t read_cycles(void) { return semihost(0x52, 0, 0); }
