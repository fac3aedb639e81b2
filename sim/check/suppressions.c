#include "sim/check/suppressions.h"

#include "sim/check/options.h"
#include "sim/core/symbolizer.h"
#include "loader/lines.h"
#include "base/array.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

typedef struct Suppression {
    unsigned checks;
    char *pattern;
} Suppression;

struct Suppressions {
    Suppression *list;
    size_t count, room;
};

static char *trimmed(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);) *--end = '\0';
    return text;
}

static bool add_line(Suppressions *suppressions, char *line, Failure *failure) {
    *strchrnul(line, '#') = '\0';
    if (!*trimmed(line)) return true;
    char *colon = strchr(line, ':');
    if (!colon || !*trimmed(colon + 1))
        return fail(failure, FAILURE_SIMULATOR, "a suppression is CHECK:PATTERN, as in uninit:parse_*");
    *colon = '\0';
    Suppression added = {CHECK_ALL, NULL};
    if (strcmp(trimmed(line), "*") != 0 && !checks_parse(trimmed(line), &added.checks, failure)) return false;
    if (!ARRAY_RESERVE(suppressions->list, suppressions->count + 1, &suppressions->room) ||
        !(added.pattern = strdup(trimmed(colon + 1))))
        return fail(failure, FAILURE_SIMULATOR, "out of memory");
    suppressions->list[suppressions->count++] = added;
    return true;
}

static bool add_lines(Suppressions *suppressions, FILE *in, const char *path, Failure *failure) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = NULL;
    size_t room = 0;
    Failure why;
    bool is_valid = true;
    unsigned number = 0;
    for (ssize_t length; is_valid && (length = getline(&line, &room, in)) >= 0;) {
        number++;
        is_valid = !memchr(line, '\0', length) || fail(&why, FAILURE_SIMULATOR, "this is not text in UTF-8");
        char *rest = line + (strncmp(line, byte_order_mark, 3) ? 0 : 3);
        while (is_valid && rest) is_valid = add_line(suppressions, strsep(&rest, "\r"), &why);
    }
    free(line);
    if (!is_valid) return fail(failure, FAILURE_SIMULATOR, "%s:%u: %s", path, number, why.text);
    return feof(in) || fail(failure, FAILURE_SIMULATOR, "cannot read %s: %s", path, strerror(errno));
}

Suppressions *suppressions_read(const char *path, Failure *failure) {
    FILE *in = fopen(path, "re");
    Suppressions *suppressions = in ? calloc(1, sizeof *suppressions) : NULL;
    bool is_whole = suppressions ? add_lines(suppressions, in, path, failure)
                                 : fail(failure, FAILURE_SIMULATOR, "cannot read %s: %s", path, strerror(errno));
    if (in) fclose(in);
    if (is_whole) return suppressions;
    suppressions_destroy(suppressions);
    return NULL;
}

void suppressions_destroy(Suppressions *suppressions) {
    if (!suppressions) return;
    for (size_t i = 0; i < suppressions->count; i++) free(suppressions->list[i].pattern);
    free(suppressions->list);
    free(suppressions);
}

static bool matches(const char *pattern, const char *name) {
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

// A C++ function may be named without its parameters.
static bool names_function(const char *pattern, const Symbol *function) {
    const char *readable = symbol_readable_name(function);
    char bare[1024];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(readable, "("), readable);
    return matches(pattern, function->name) || matches(pattern, readable) || matches(pattern, bare);
}

// A path may be named by its last parts.
static bool names_file(const char *pattern, const char *path) {
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (matches(pattern, path)) return true;
    return false;
}

bool suppressions_cover(const Suppressions *suppressions, unsigned check, const Machine *machine, uint32_t address) {
    Image *image = suppressions ? machine_image_at(machine, address) : NULL;
    if (!image) return false;
    const Symbol *function = symbol_at(image, address);
    const SourceLine *line = line_at(image, address);
    for (const Suppression *own = suppressions->list; own < suppressions->list + suppressions->count; own++)
        if (own->checks & check &&
            ((function && names_function(own->pattern, function)) || (line && names_file(own->pattern, line->file)) ||
             names_file(own->pattern, image->path)))
            return true;
    return false;
}
