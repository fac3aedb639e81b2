// Runs a table of operations on seeded operands and prints hashes of their results and flags.
// Usage: PROGRAM CASES [SEED [verbose]]
// The order of the random draws is part of the recorded results.
#pragma once

#include "tests/guests/guest.h"

#include <hexagon_protos.h>

#ifndef VLEN
#define VLEN 8
#endif

#ifdef __HEXSIM_NATIVE__
#define WRITE_USR(value) hexsim_write_usr(value)
#define READ_USR(variable) ((variable) = hexsim_read_usr())
#else
#define WRITE_USR(value) __asm__ volatile("usr = %0" : : "r"(value) : "memory")
#define READ_USR(variable) __asm__ volatile("%0 = usr" : "=r"(variable) : : "memory")
#endif

enum { EARLY_CASES = 12, SLOTS = 6, VARIANTS = 4, FLAGS = 0x3f, ROUNDING_SHIFT = 22 };

typedef struct Test {
    const char *name;
    void (*calls[VARIANTS])(void); // one for each set of immediates
    const char *types;             // of the result, then of each operand, as in docs/builtins.md
} Test;

// The program defines these. prepare_case fills the operands and gives the USR to start from.
extern const Test tests[];
static uint32_t prepare_case(const Test *test);

// Slot 0 is the result, and the operands follow.
static uint8_t slots[SLOTS][2 * VLEN] __attribute__((aligned(256)));
#define SLOT(type, n) (*(type *)slots[n])

static uint32_t random_state;

static inline uint32_t draw(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    return random_state ^= random_state << 5;
}

static inline uint64_t draw64(void) {
    uint64_t high = draw();
    return high << 32 | draw();
}

static inline unsigned pick(unsigned count) { return (draw() >> 8) % count; }

static inline size_t size_of(char type) {
    return type == 'W' ? 2 * VLEN : type == 'V' || type == 'Q' ? VLEN : type == 'l' || type == 'd' ? 8 : 4;
}

static inline uint64_t edge_integer(unsigned bits) {
    uint64_t top = 1ULL << (bits - 1) % 64, bit = 1ULL << (draw() & (bits - 1));
    uint64_t edges[] = {0, 1, ~0ULL, top, top - 1, top + 1, bit, bit - 1};
    return edges[pick(8)];
}

static inline uint64_t edge_float(unsigned exponent_bits, unsigned fraction_bits) {
    uint64_t all = (1ULL << exponent_bits) - 1, bias = all >> 1, mask = (1ULL << fraction_bits) - 1;
    uint64_t above = bias + (draw() & 63), below = bias - (draw() & 31), any = draw() & all, noise = draw64();
    uint64_t exponents[] = {0, 1, all, all - 1, bias, above, below, any};
    uint64_t fractions[] = {0, 1, mask, mask / 2 + 1, noise, noise, noise, noise << (fraction_bits - 4)};
    uint64_t value = exponents[pick(8)] << fraction_bits;
    value |= fractions[pick(8)] & mask;
    return value | (uint64_t)(draw() >> 31) << (exponent_bits + fraction_bits);
}

// In the first style, about half of the lanes equal those of the slot before.
static inline void fill_slot(unsigned slot, char type) {
    size_t size = size_of(type), lane = 1U << pick(4);
    unsigned style = pick(8);
    if (lane > size || type == 'f' || type == 'd') lane = size;
    for (size_t at = 0; at < size; at += lane) {
        uint64_t value = draw64();
        bool repeat = style == 0 && value >> 40 & 1 && type != 'Q';
        if (type == 'f')
            value = edge_float(8, 23);
        else if (type == 'd')
            value = edge_float(11, 52);
        else if (type == 'Q')
            value &= 0x0101010101010101;
        else if (style == 1)
            value = (value & 127) - 64;
        else if (style < 5)
            value = edge_integer(8 * lane);
        for (size_t i = at; i < at + lane; i++, value >>= 8) slots[slot][i] = repeat ? slots[slot - 1][i] : value;
    }
}

static inline uint32_t prepare_edge_case(const Test *test) {
    for (unsigned i = 1; test->types[i]; i++) fill_slot(i, test->types[i]);
    return pick(4) << ROUNDING_SHIFT;
}

// Scalars print as numbers, vectors from byte 0 up.
static void print_value(const void *value, size_t size) {
    char digits[1 + 4 * VLEN];
    digits[0] = ' ';
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = ((const uint8_t *)value)[size <= 8 ? size - 1 - i : i];
        digits[1 + 2 * i] = "0123456789abcdef"[byte >> 4];
        digits[2 + 2 * i] = "0123456789abcdef"[byte & 15];
    }
    write(1, digits, 1 + 2 * size);
}

static void print_case(const Test *test, uint32_t before, uint8_t flags) {
    print("\n ");
    print(test->name);
    for (unsigned i = 1; test->types[i]; i++) print_value(slots[i], size_of(test->types[i]));
    print(" usr");
    print_value(&before, sizeof before);
    print(" ->");
    print_value(slots[0], size_of(test->types[0]));
    print(" flags");
    print_value(&flags, sizeof flags);
}

static void run_test(const Test *test, unsigned cases, uint32_t seed, bool verbose) {
    const uint32_t prime = 16777619;
    const size_t result_size = size_of(test->types[0]);
    uint32_t hash = 0;
    random_state = seed;
    for (const char *c = test->name; *c; c++) random_state = (random_state ^ (uint8_t)*c) * prime | 1;
    memset(slots, 0, sizeof slots);
    print(test->name);
    for (unsigned n = 1; n <= cases; n++) {
        uint32_t before = prepare_case(test), after;
        WRITE_USR(before);
        test->calls[(n - 1) % VARIANTS]();
        READ_USR(after);
        for (size_t i = 0; i < result_size; i++) hash = __builtin_rotateleft32(hash ^ slots[0][i], 13) * prime;
        hash = (hash ^ (after & FLAGS)) * prime;
        if (verbose)
            print_case(test, before, after & FLAGS);
        else if (n == EARLY_CASES || n == cases)
            print_value(&hash, sizeof hash);
    }
    print("\n");
}

static uint32_t decimal(const char *digits) {
    uint32_t value = 0;
    while (*digits) value = value * 10 + (*digits++ - '0');
    return value;
}

int main(int argc, char **argv) { // NOLINT(misc-definitions-in-headers)
    CHECK(argc > 1);
    for (const Test *test = tests; test->name; test++)
        run_test(test, decimal(argv[1]), argc > 2 ? decimal(argv[2]) : 1, argc > 3);
    return 0;
}
