#include "sim/observers/coverage_filter.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#define HASH "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

// Only what is known to be a toolchain's is left out: to hide a user's file would raise the percentages.
static const char *const toolchain_patterns[] = {
    "/usr/include",
    "lib/clang/*/include",
    "include/c++/v1",
    "hexagon-unknown-linux-musl/usr/include",
    "target/hexagon/include",
    "lib/zig",
    "libc-" HASH, // hexsim-cc's
    "libcxx-" HASH,
    "toolchain/include/hexagon_types.h",
};

typedef struct Filtering {
    const CoverageFilter *filter;
    bool has_inclusions;
    char library[PATH_MAX]; // where the C library's sources were, or ""
    bool dropped_by_rule;
} Filtering;

static bool is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return length && !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static bool matches(const char *pattern, const char *path) {
    for (const char *start = path; start; start = strchr(start, '/') ? strchr(start, '/') + 1 : NULL)
        if (is_within(start, pattern) || !fnmatch(pattern, start, FNM_LEADING_DIR)) return true;
    return false;
}

static bool cut_ending(char *text, const char *ending) {
    size_t length = strlen(text), cut = strlen(ending);
    if (length < cut || strcmp(text + length - cut, ending) != 0) return false;
    text[length - cut] = '\0';
    return true;
}

// musl may have been built anywhere, but every program has its start-up file. zig keeps its other libraries near it.
static bool find_library(void *context, const char *source) {
    Filtering *filtering = context;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", source);
    if (!cut_ending(folder, "/src/env/__libc_start_main.c")) return true;
    cut_ending(folder, "/libc/musl");
    memcpy(filtering->library, folder, sizeof folder);
    return true;
}

static bool is_toolchains(const Filtering *filtering, const char *source) {
    for (size_t i = 0; i < sizeof toolchain_patterns / sizeof *toolchain_patterns; i++)
        if (matches(toolchain_patterns[i], source)) return true;
    return is_within(source, filtering->library);
}

static bool is_wanted(void *context, const char *source) {
    Filtering *filtering = context;
    const CoverageFilter *filter = filtering->filter;
    if (!filtering->has_inclusions && !filter->keeps_toolchain && is_toolchains(filtering, source)) return false;
    bool included = !filtering->has_inclusions, excluded = false;
    for (size_t i = 0; i < filter->count; i++)
        *(filter->rules[i].includes ? &included : &excluded) |= matches(filter->rules[i].pattern, source);
    filtering->dropped_by_rule |= !included || excluded;
    return included && !excluded;
}

Filtered coverage_filter(Coverage *coverage, const CoverageFilter *filter) {
    if (coverage_is_empty(coverage)) return FILTERED_NO_LINES;
    Filtering filtering = {.filter = filter};
    for (size_t i = 0; i < filter->count; i++) filtering.has_inclusions |= filter->rules[i].includes;
    coverage_keep(coverage, find_library, &filtering);
    coverage_keep(coverage, is_wanted, &filtering);
    return !coverage_is_empty(coverage) ? FILTERED_SOME
           : filtering.dropped_by_rule  ? FILTERED_NO_MATCH
                                        : FILTERED_ONLY_TOOLCHAIN;
}
