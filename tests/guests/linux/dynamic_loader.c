// The least that a dynamic loader does: it maps a library's segments, calls it, and starts the program.
#include <stdint.h>

enum { AT_BASE = 7, AT_ENTRY = 9, PAGE = 65536, PT_LOAD = 1 };

static long call(long number, long a, long b, long c, long d, long e, long f) {
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c, r3 __asm__("r3") = d;
    register long r4 __asm__("r4") = e, r5 __asm__("r5") = f, r6 __asm__("r6") = number;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6) : "memory");
    return r0;
}

static void require(int condition, int status) {
    if (!condition) call(94, status, 0, 0, 0, 0, 0);
}

static void run_library(const char *path, int argc) {
    long file = call(56, -100, (long)path, 0, 0, 0, 0);
    require(file >= 0, 101);
    const uint32_t *header = (uint32_t *)call(222, 0, 8 * PAGE, 1, 2, file, 0);
    const uint32_t *segment = header + header[7] / 4;
    for (int left = (uint16_t)header[11]; left--; segment += 8) {
        if (segment[0] != PT_LOAD || !(segment[6] & 1)) continue;
        long address = (long)header + (long)(segment[2] & -PAGE), size = (long)(segment[2] % PAGE + segment[4]);
        require(call(222, address, size, 5, 0x12, file, (long)(segment[1] & -PAGE) / 4096) == address, 102);
    }
    ((void (*)(int))((char *)header + header[6]))(argc);
}

__attribute__((used)) static uint32_t prepare(const uint32_t *stack) {
    extern const char own_header[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    uint32_t base = 0, entry = 0;
    const uint32_t *word = stack + stack[0] + 2;
    while (*word++) continue;
    for (; word[0]; word += 2) {
        if (word[0] == AT_BASE) base = word[1];
        if (word[0] == AT_ENTRY) entry = word[1];
    }
    require(base == (uint32_t)own_header, 100);
    run_library("/lib/library.so", (int)stack[0]);
    return entry;
}

__asm__(".globl _start\n_start: { r0 = sp; call prepare }\n jumpr r0");
