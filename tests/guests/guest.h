// The runtime of test guests: that of the examples, with printing and checks.
#pragma once

#include "examples/freestanding.h"

static inline void print_to(int descriptor, const char *text) {
    size_t size = 0;
    while (text[size]) size++;
    write(descriptor, text, size);
}

static inline void print(const char *text) { print_to(1, text); }

// Prints eight digits and a newline.
static inline void print_hex(uint32_t value) {
    char line[9] = {[8] = '\n'};
    for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[value >> (28 - 4 * i) & 15];
    write(1, line, sizeof line);
}

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

// Unless the condition holds, names it on stderr and exits with status 1.
#define CHECK(condition)                                                                    \
    do {                                                                                    \
        if (condition) break;                                                               \
        print_to(2, __FILE__ ":" QUOTE_VALUE(__LINE__) ": check failed: " #condition "\n"); \
        exit(1);                                                                            \
    } while (0)
