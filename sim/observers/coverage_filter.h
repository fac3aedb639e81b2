// Which source files a coverage report lists.
#pragma once

#include "sim/observers/coverage.h"

// A shell's pattern, in which * matches slashes too. It matches a file, or a folder that holds it. One that does not
// start with a slash may start at any folder of the path.
typedef struct CoverageRule {
    const char *pattern;
    bool includes; // or else it excludes
} CoverageRule;

// Starts as zeros, which keeps all but the toolchain's files.
typedef struct CoverageFilter {
    CoverageRule *rules;
    size_t count, room;
    bool keeps_toolchain; // as a rule that includes does, for what it matches
} CoverageFilter;

// What a filter has left.
typedef enum Filtered { FILTERED_SOME, FILTERED_NO_LINES, FILTERED_ONLY_TOOLCHAIN, FILTERED_NO_MATCH } Filtered;

Filtered coverage_filter(Coverage *coverage, const CoverageFilter *filter);
