// Counts of source lines, functions and branches, which add up over runs and are kept in lcov's tracefile format.
#pragma once

#include "base/failure.h"

#include <stdint.h>
#include <stdio.h>

// Starts as zeros. Its size depends on the sources alone, however many runs are added.
typedef struct Coverage {
    void *files, *last_file;
    bool cut_short; // some run did not reach its end
} Coverage;

// In the order of a tracefile.
typedef enum CoverageKind { COVERAGE_FUNCTION, COVERAGE_BRANCH, COVERAGE_LINE } CoverageKind;

// Beside 0 for taken and 1 for not: the line ran, but none of its branches was reached. Only files have it.
enum { WAY_NOT_REACHED = 2 };

typedef struct CoverageItem {
    CoverageKind kind;
    unsigned line;
    unsigned branch, way; // which of the line's branches, and which way it went
    const char *name;     // of a function
    uint64_t count;
    bool reached;         // a branch has gone one way or the other
    unsigned listed_line; // of a function, in the tracefile that is being merged
} CoverageItem;

// Adds to the item's count, and copies the strings. Gives the sum, or NULL if the host is out of memory.
const CoverageItem *coverage_add(Coverage *coverage, const char *source, CoverageItem item);

// These add all of a tracefile. An empty file adds nothing. After a failure, a part may have been added.
const char *coverage_merge(Coverage *coverage, FILE *in); // gives the problem, or NULL
bool coverage_merge_file(Coverage *coverage, const char *path, Failure *failure);

bool coverage_is_empty(const Coverage *coverage);

// Drops the sources for which it gives false.
void coverage_keep(Coverage *coverage, bool (*is_wanted)(void *context, const char *source), void *context);

// It gets each source's items and then NULL. Only at that point may it add items, and only to that source.
typedef void CoverageVisitor(void *context, const char *source, CoverageItem *item);
void coverage_visit(Coverage *coverage, CoverageVisitor *visit, void *context);

// The same items, a source at a time; the visitor may reorder its list. False once it fails, or memory runs out.
typedef bool SourceVisitor(void *context, const char *source, CoverageItem **items, size_t count);
bool coverage_visit_sources(Coverage *coverage, SourceVisitor *visit, void *context);

// Writes the counts as they are, in a fixed order, for merging. The caller looks for errors on the stream.
void coverage_save(const Coverage *coverage, FILE *out);

// Mends what lcov would refuse as inconsistent. Both give false if the host is out of memory.
bool coverage_mend(Coverage *coverage);
bool coverage_write(Coverage *coverage, FILE *out); // mends and saves

void coverage_release(Coverage *coverage);
