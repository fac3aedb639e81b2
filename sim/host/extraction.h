// Copies of a recording's programs, for tools that need them as files.
#pragma once

#include <limits.h>
#include <stddef.h>

// Puts the bytes in the folder, under the last part of `name` and the suffix. A file that is there is never replaced:
// it will do if it has these bytes, and otherwise the copy gets a number. Gives a descriptor for reading, or -1 with
// errno.
int extract_file(const char *folder, const char *name, const char *suffix, const void *bytes, size_t size,
                 char path[PATH_MAX]);

int file_in_memory(const void *bytes, size_t size); // likewise
