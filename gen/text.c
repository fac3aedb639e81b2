#include "gen/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void fail(Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: error: ", place.file, place.line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void require(bool succeeded, const char *what) {
    if (succeeded) return;
    perror(what);
    exit(EXIT_FAILURE);
}

char *text(const char *format, ...) {
    va_list arguments;
    char *result;
    va_start(arguments, format);
    require(vasprintf(&result, format, arguments) >= 0, "generator");
    va_end(arguments);
    return result;
}

char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    char *content = NULL;
    size_t capacity = 0;
    require(file, path);
    bool is_empty = getdelim(&content, &capacity, '\0', file) < 0;
    require(content && !ferror(file), path);
    fclose(file);
    if (is_empty) *content = '\0';
    return content;
}

FILE *create_file(const char *folder, const char *name) {
    char *path = text("%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    require(file, path);
    return file;
}

void close_file(FILE *file) { require(!ferror(file) && fclose(file) == 0, "writing generated code"); }

bool same(const char *a, const char *b) { return strcmp(a, b) == 0; }
bool starts_with(const char *string, const char *prefix) { return strncmp(string, prefix, strlen(prefix)) == 0; }
bool is_name_char(char c) { return isalnum((unsigned char)c) || c == '_'; }

const char *next_identifier(const char *at, size_t *length) {
    while (*at) {
        const char *start = at;
        if (starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else if (!is_name_char(*at)) {
            at++;
        } else {
            while (is_name_char(*at)) at++;
            *length = (size_t)(at - start);
            if (!isdigit((unsigned char)*start)) return start;
        }
    }
    return NULL;
}

bool mentions(const char *code, const char *name) {
    size_t length;
    for (const char *at = code; (at = next_identifier(at, &length)); at += length)
        if (length == strlen(name) && starts_with(at, name)) return true;
    return false;
}

void *grow(void *array, size_t count, size_t size) {
    char *grown = count & (count - 1) ? array : realloc(array, (count ? 2 * count : 1) * size);
    require(grown, "generator");
    memset(grown + count * size, 0, size);
    return grown;
}
