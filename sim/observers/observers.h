// Watches one run of a machine, and writes the trace, coverage, profile and statistics that were asked for.
// The first process writes them. All but the trace include its children, and all go on through an exec.
#pragma once

#include "sim/observers/coverage_filter.h"
#include "sim/core/state.h"
#include "sim/host/output.h"

typedef enum ReportKind {
    REPORT_TRACE,
    REPORT_COVERAGE,
    REPORT_COBERTURA,
    REPORT_PROFILE,
    REPORT_JSON,
    REPORT_HISTOGRAM,
    REPORT_ANNOTATION,
    REPORT_PAGE,
    REPORT_COUNT
} ReportKind;

// Both ends are part of it.
typedef struct Range {
    uint64_t first, last;
} Range;
#define WHOLE_RANGE ((Range){0, UINT64_MAX})

// What ran in all the processes and programs of a run.
typedef struct RunTotals {
    uint64_t packets, cycles;
    bool partial; // a child was killed or is still running, so it is counted only up to its last turn
} RunTotals;

// The strings and the stream must outlast the observers.
typedef struct ObserverOptions {
    const char *paths[REPORT_COUNT]; // or NULL
    FILE *summary;                   // or NULL
    FILE *annotation;                // in the place of a path for that, or NULL
    RunTotals *totals;               // or NULL; the first process fills it in when it ends or becomes a host program
    bool coverage_is_part;           // of a suite's, so it may be empty
    CoverageFilter coverage_filter;
    Urgency *is_urgent;
    // A packet is traced if it is within all three.
    const char *traced_function; // or NULL
    Range traced_addresses, traced_packets;
} ObserverOptions;

static inline bool shows_loops(const ObserverOptions *options) {
    return options->annotation || options->paths[REPORT_ANNOTATION] || options->paths[REPORT_PAGE];
}

// Of either format, or NULL.
static inline const char *coverage_path(const ObserverOptions *options) {
    return options->paths[REPORT_COVERAGE] ?: options->paths[REPORT_COBERTURA];
}

typedef struct Observers Observers;

// For a machine that has not run yet. It tries the files, so that a bad path costs no run. NULL on failure.
Observers *observers_start(Machine *machine, const ObserverOptions *options, Failure *failure);

// Stands for machine_run. It halts with HALT_FAILED as soon as a file cannot be written.
MachineHalt observers_run(Observers *observers, uint64_t packets);

// Completes the files, however the run ended, and frees the observers. False if that makes something fail.
bool observers_finish(Observers *observers, MachineHalt halt, Failure *failure);
