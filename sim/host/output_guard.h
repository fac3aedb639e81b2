// Keeps the simulator's outputs from overwriting a run's inputs, or each other. Files are compared by identity, so
// links and other spellings of a path make no difference.
#pragma once

#include "base/failure.h"

#include <stddef.h>

enum { INPUT_FILES = 14, INPUT_FOLDERS = 3 };

// Any of these may be NULL.
typedef struct Inputs {
    const char *program;
    const char *files[INPUT_FILES];     // others that the simulator reads, such as a script
    char *const *arguments;             // words that may name a file, as in.raw and --in=in.raw do; ends with NULL
    const char *folders[INPUT_FOLDERS]; // where the guest also looks for those, such as its sandbox
} Inputs;

// False if one of the paths leads to an ELF file, the file on standard input, one of the inputs, or the same file as
// another. A path that is NULL is skipped, and `inputs` may be NULL. Nothing on the disk changes.
bool outputs_are_safe(const char *const *paths, size_t count, const Inputs *inputs, Failure *failure);

// The number of standard output or error if the path leads to its file, or else -1. Such an output is added to the
// stream, and so overwrites nothing.
int standard_stream_at(const char *path);
