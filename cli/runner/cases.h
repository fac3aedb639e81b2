// The cases within one program, which are read from its output as it comes: GoogleTest's, or TAP's.
#pragma once

#include "cli/text.h"

typedef enum CaseResult { CASE_PASSED, CASE_FAILED, CASE_SKIPPED, CASE_RESULTS } CaseResult;

typedef struct Case {
    char *name;
    CaseResult result;
    double seconds;
    char *output; // the start of what it printed, unless it passed
} Case;

enum { CASE_LINE_BYTES = 2048, CASE_OUTPUT_BYTES = 8192 };

// Starts as zeros.
typedef struct Cases {
    Case *list; // of a great many, only the first
    size_t count, room;
    size_t results[CASE_RESULTS];
    bool is_googletest, is_tap; // the latter holds once the output has ended
    char *problem;              // with the TAP as a whole, or NULL

    // Private.
    struct CaseReader *reader;
} Cases;

void cases_read(Cases *cases, const char *bytes, size_t size);

// At the end of the output. Unless TAP is `expected`, only output with a plan or a version line is taken for it.
void cases_finish(Cases *cases, bool expected);
void cases_release(Cases *cases);

// Why they fail their test, for the caller to free; or NULL.
char *cases_complaint(const Cases *cases);
bool cases_all_skipped(const Cases *cases);
