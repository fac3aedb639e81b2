// Changes an input that consists of lines, often by adding lines that make sense.
#pragma once

#include <stddef.h>
#include <stdint.h>

// For each capital letter, what it may stand for after a "%", with "`" between the choices. A line is %L. Where the
// nesting gets deep, the first choice is taken.
typedef const char *const Grammar['Z' + 1];

// As LLVMFuzzerCustomMutator. The first byte is no part of the lines.
size_t mutate_lines(Grammar grammar, uint8_t *data, size_t size, size_t room, unsigned seed);

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
