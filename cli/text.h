// Strings and whole files in memory.
#pragma once

#include "base/allocate.h"
#include "base/escape.h"

#include <stdbool.h>

__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

// A path as it is seen from a folder, for the caller to free.
char *path_from(const char *folder, const char *path);

// Absent on failure, with errno.
Text text_read(const char *path);

// A file in memory that holds the text, positioned at its start; or -1, with errno.
int text_descriptor(Text text);

// Drops a byte-order mark, turns CRLF into LF and ends the last line. Says whether that changed anything.
bool text_normalise(Text *text);

static inline void put_text(Text text, Syntax syntax, FILE *out) { put_bytes(text.bytes, text.size, syntax, out); }
