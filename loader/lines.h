// Source lines, from DWARF. Missing or damaged information counts as none.
#pragma once

#include "loader/functions.h"

// All rows by address. The code from one up to the next comes from its line.
const SourceLine *lines_all(Image *image, size_t *count);

const SourceLine *line_at(Image *image, uint32_t address); // or NULL

// The last line that starts between these two addresses, or NULL. It stands in where optimised code has none.
const SourceLine *line_before(Image *image, uint32_t address, uint32_t lowest);

const Functions *image_functions(Image *image);

// Where the function that starts here is declared, or else its first line, which may be one that it inlines; or NULL.
const SourceLine *function_line(Image *image, uint32_t address);

// Whether the linker has dropped its code, which is in doubt only where there is code at address 0. For loader/, after
// lines_all.
bool sequence_is_dropped(Image *image, const Sequence *sequence);

bool is_same_line(const SourceLine *a, const SourceLine *b); // false if either is NULL

void lines_release(Image *image); // for image_close
