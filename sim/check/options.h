// What can be asked of the checker, and what it says that it found.
#pragma once

#include "exec/cpu/inspector.h"
#include "base/failure.h"

#include <stdio.h>

typedef struct CheckOptions {
    unsigned checks;          // CheckKind; 0 leaves the checker out
    const char *suppressions; // a file's path, or NULL
    bool keeps_going;         // findings stop nothing, and are written to `log`
    FILE *log;
} CheckOptions;

// What has come of it.
typedef struct Findings {
    unsigned count;
    char first[600]; // "heap overrun in fir at fir.c:14"
} Findings;

// That of the check 1 << index, or NULL past the last.
const char *check_name(unsigned index);

// From names with commas between them, of which "default" stands for CHECK_DEFAULT.
bool checks_parse(const char *text, unsigned *checks, Failure *failure);
