// Strings and errors for the generator. It is a short-lived program, so nothing is freed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct Place {
    const char *file;
    int line;
} Place;

// Reports in the compiler's format and ends the build.
__attribute__((noreturn, format(printf, 2, 3))) void fail(Place place, const char *format, ...);

__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
char *read_file(const char *path);
FILE *create_file(const char *folder, const char *name);
void close_file(FILE *file);

bool same(const char *a, const char *b);
bool starts_with(const char *string, const char *prefix);
bool is_name_char(char c);

// The next C identifier at or after `at`, outside comments, or NULL.
const char *next_identifier(const char *at, size_t *length);
bool mentions(const char *code, const char *name);

// Makes room for one more element of a growing array, zeroes it and gives its address.
#define APPEND(array, count) ((array) = grow(array, (count)++, sizeof *(array)), &(array)[(count) - 1])
void *grow(void *array, size_t count, size_t size);
