// The values of options. Each of these says what is wrong and exits if the text is not one.
#pragma once

#include "sim/observers/observers.h"

extern const int usage_status; // each program defines it

// Prints "PROGRAM: message" and a pointer to the help, and exits with that status.
__attribute__((format(printf, 1, 2), noreturn)) void usage_error(const char *format, ...);

// For --help and --version. The status tells whether standard output took it.
__attribute__((format(printf, 1, 2), noreturn)) void print_and_exit(const char *format, ...);

// The names that an option takes, one for each index from 0, and then NULL.
typedef const char *Choices(unsigned index);
Choices core_names, vector_lengths, engine_names;

unsigned parse_choice(const char *option, const char *text, Choices *choices); // gives the index

// Whole numbers are decimal, or hexadecimal after 0x. A size may also have a fraction, and end in K, M, G or T.
uint64_t parse_count(const char *option, const char *text);
uint64_t parse_count_within(const char *option, const char *text, uint64_t least, uint64_t most);
uint64_t parse_size(const char *option, const char *text, uint64_t least, uint64_t most);
uint64_t parse_seconds(const char *option, const char *text); // gives nanoseconds
Range parse_range(const char *option, const char *text);      // FIRST-LAST, of which either may be left out
Arch parse_arch(const char *option, const char *text);
