// From what a person calls a place in the code to its addresses, and from a line to its text.
#pragma once

#include "debugger/values/expression.h"
#include "loader/lines.h"

const SourceLine *machine_line_at(const Machine *machine, uint32_t address); // or NULL

// The first address in the body of the function that starts here, as far as the line table tells.
uint32_t after_prologue(const Machine *machine, uint32_t function);

// FUNCTION, LINE, FILE:LINE, *ADDRESS or another expression. Gives the number of addresses, or 0 with an error in the
// scope. A line without code stands for the next that has some.
unsigned code_addresses(Scope *scope, const char *text, uint32_t *addresses, unsigned room);

// Prints those of the lines from `first` to `last` that exist, of the file that `row` names. False if there are none.
bool print_source(const SourceLine *row, unsigned first, unsigned last, unsigned marked, FILE *out);

static inline char *without_byte_order_mark(char *text) { return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3; }
