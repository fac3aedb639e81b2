// The text of source files.
#pragma once

#include "loader/lines.h"

#include <stdio.h>
#include <string.h>

// Prints those of the lines from `first` to `last` that exist, of the file that `row` names. False if there are none.
bool print_source(const SourceLine *row, unsigned first, unsigned last, unsigned marked, FILE *out);

static inline char *without_byte_order_mark(char *text) { return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3; }
