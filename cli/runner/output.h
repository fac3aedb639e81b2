// The files that a run leaves. An earlier one stays until its successor is complete.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Exits unless the file looks writable, so that a slip is noticed before the tests run.
void output_check(const char *path);

// False, after a message, on failure.
bool output_write(const char *path, void (*write)(void *context, FILE *out), void *context);
