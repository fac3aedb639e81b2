// Tells of each test as it ends: on standard output, as plain lines or TAP, and in JUnit XML.
#pragma once

#include "cli/runner/files.h"
#include "cli/runner/test.h"

// A notice of tests that passed, whose output is otherwise not shown.
typedef struct Remark {
    char *text;
    const char *first_test; // or NULL if it is the runner's own
    size_t tests;
} Remark;

typedef struct Report {
    const Settings *settings;
    size_t planned, done, counts[VERDICT_COUNT], case_counts[CASE_RESULTS];
    size_t junit_counts[VERDICT_COUNT]; // in which a test may give way to its cases
    double start, last_progress;
    bool on_terminal;
    Remark *remarks;
    size_t remark_count, remark_room;
    Output junit;
    Output cases; // its elements so far, in a file, so that memory does not grow with the suite
    int cases_descriptor;
    Text properties;
    FILE *property_writer;
} Report;

void report_open(Report *report, const Settings *settings, size_t planned);
void report_test(Report *report, const Test *test);

// Keeps a notice for the end. Takes over the text.
void report_notice(Report *report, char *text);

// On a terminal, keeps one line up to date with the counts and this test's name.
void report_progress(Report *report, const char *running);

// False, after a message, if a report could not be written.
bool report_close(Report *report, size_t unchecked_counts);
