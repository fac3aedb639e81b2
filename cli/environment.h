// The variables that a guest starts with.
#pragma once

#include <stddef.h>

// Starts as zeros, and lasts as long as the process.
typedef struct Environment {
    char **entries; // end with NULL, unless there have never been any
    size_t count, room;
} Environment;

// Copies NAME=VALUE, of `length` bytes, in place of any earlier NAME.
void environment_set(Environment *environment, const char *entry, size_t length);
void environment_unset(Environment *environment, const char *name, size_t length);
void environment_add_all(Environment *environment, char *const *entries);

// Ends with NULL.
char **environment_entries(Environment *environment);
