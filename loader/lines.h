// Source lines, from DWARF. Missing or damaged information counts as none.
#pragma once

#include "loader/image.h"

// The code from `address` up to the next row comes from this line.
typedef struct SourceLine {
    uint32_t address;
    unsigned number;       // 0 where the code belongs to no line, as after the end of a function
    const char *file;      // as the compiler was given it, or absolute
    const char *directory; // where the compiler ran, or NULL
    bool starts_statement, ends_prologue;
} SourceLine;

// All rows by address.
const SourceLine *lines_all(Image *image, size_t *count);

const SourceLine *line_at(Image *image, uint32_t address); // or NULL

// The last line that starts between these two addresses, or NULL. It stands in where optimised code has none.
const SourceLine *line_before(Image *image, uint32_t address, uint32_t lowest);

bool is_same_line(const SourceLine *a, const SourceLine *b); // false if either is NULL

void lines_release(Image *image); // for image_close
