// The runtime of the workloads. Each defines run() and gets its result printed as eight hex digits.
// They build for Hexagon without a C library and, from plain C, for the host; both print the same.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef SCALE
#define SCALE 100 // percent of the usual amount of work
#endif
#define ROUNDS(n) (((n) * SCALE + 99) / 100)
#define KERNEL static __attribute__((noinline))
#define ALIGNED __attribute__((aligned(128)))

static uint32_t run(void);

static inline uint32_t next_random(void) {
    static uint32_t state = 0x2545f491;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static inline void fill_random(void *to, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)to)[i] = (uint8_t)(next_random() >> 11);
}

static inline uint32_t fold(uint32_t hash, uint32_t value) { return (hash ^ value) * 16777619U; }

static inline uint32_t fold_bytes(uint32_t hash, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) hash = fold(hash, ((const uint8_t *)from)[i]);
    return hash;
}

#if defined __hexagon__ && !defined STANDALONE
#include "tests/guests/guest.h"

int main(void) {
    print_hex(run());
    return 0;
}
#else
#ifdef STANDALONE
#include "examples/standalone/runtime.h"
#else
#include <stdio.h>
#endif

int main(void) { return printf("%08x\n", run()) < 0; }
#endif
