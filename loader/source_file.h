// Reads the source files that debug information names.
#pragma once

#include "loader/source_line.h"

#include <stdio.h>
#include <string.h>

// NULL unless it is a regular file, since damaged information may name a device or a pipe.
FILE *source_open_path(const char *path);

// Where it was compiled, or else in the working directory; or NULL.
FILE *source_open(const SourceLine *line);

// As getline, but gives the line without its end or a byte order mark, or NULL.
const char *source_next_line(FILE *file, char **buffer, size_t *capacity);

static inline char *without_byte_order_mark(char *text) { return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3; }
