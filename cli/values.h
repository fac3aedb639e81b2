// The values of options. Each of these says what is wrong and exits if the text is not one.
#pragma once

#include "sim/observers/observers.h"

extern const int usage_status; // each program defines it

// Prints "PROGRAM: message" and a pointer to the help, and exits with that status.
__attribute__((format(printf, 1, 2), noreturn)) void usage_error(const char *format, ...);

// For --help and --version. The status tells whether standard output took it.
__attribute__((format(printf, 1, 2), noreturn)) void print_and_exit(const char *format, ...);

// The index of the text in a list that ends with NULL.
unsigned parse_choice(const char *option, const char *text, const char *const *choices);

uint64_t parse_count(const char *option, const char *text);
uint16_t parse_port(const char *option, const char *text);
uint64_t parse_seconds(const char *option, const char *text); // gives nanoseconds
Range parse_range(const char *option, const char *text);      // FIRST-LAST, of which either may be left out
Arch parse_arch(const char *option, const char *text);
unsigned parse_vector_bytes(const char *option, const char *text);
EngineKind parse_engine(const char *option, const char *text);
