// One name for a source file, however each compilation reached it.
#pragma once

#include "loader/source_line.h"

#include <limits.h>

typedef struct SourcePath {
    const char *made_from; // SourceLine.file
    char text[PATH_MAX];
} SourcePath;

// From the compiler's directory, and without "." or "..". The result is kept in `path`, which starts as zeros.
const char *source_path(SourcePath *path, const SourceLine *line);
