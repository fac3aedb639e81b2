// What the files of a suite are: programs, the companions that lie beside them, and strays that only look like either.
#pragma once

#include "cli/words.h"

#include <stdbool.h>

const char *file_name(const char *path);

// Any file counts that cannot be read or whose name ends in .elf, so that it fails rather than vanishes.
bool is_program(const char *path);

// Exits if the path, which is that of a report, has the name of a program or a companion, or would become one.
void refuse_suite_file(const char *path);

// Adds the paths of the program's companions with this suffix, or with any if that is NULL.
void find_companions(const char *program, const char *suffix, Words *paths);

// Adds the files that would be its companions if its extension were .elf.
void find_namesakes(const char *program, Words *paths);

// Why the file fails the suite though it is no program, for the caller to free; or NULL if it is harmless.
char *explain_stray(const char *path);
