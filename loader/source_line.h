// A place in the source, and the code that it stands for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct SourceLine {
    uint32_t address;
    unsigned number;       // 0 where the code belongs to no line, as after the end of a function
    const char *file;      // as the compiler was given it, or absolute
    const char *directory; // where the compiler ran, or NULL
    bool starts_statement, ends_prologue;
} SourceLine;
