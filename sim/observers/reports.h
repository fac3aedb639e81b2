// Adds up the counts of a run's processes and programs, and writes the reports that are made from them.
#pragma once

#include "sim/observers/counts.h"
#include "sim/observers/coverage_filter.h"
#include "sim/observers/shared_counts.h"

// Each stream is NULL if that report is not wanted.
typedef struct ReportStreams {
    FILE *summary, *coverage, *callgrind, *json, *histogram, *cobertura, *annotation, *page;
} ReportStreams;

// Leaves what those reports need for the first process. False if there is no memory or no room for it.
bool reports_hand_over(const ReportStreams *wanted, const Counts *counts, SharedCounts *shared);

typedef struct RunEnd {
    const Part *parts;     // of other processes and earlier programs, or NULL
    const char *cut_short; // by what, or NULL
    double seconds;
    const CoverageFilter *filter;
    const char *folder; // in which the run started, or NULL
} RunEnd;

// False if the host is out of memory. *filtered says whether there was any coverage to write.
bool reports_write(const ReportStreams *out, const Counts *counts, RunEnd end, Filtered *filtered);
