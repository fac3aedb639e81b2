// The speed gate: counts of packets or cycles that are saved by one run and checked by another. docs/test-runner.md has
// the format.
#pragma once

#include "cli/runner/files.h"
#include "cli/runner/report.h"
#include "cli/runner/suite.h"
#include "cli/test_table.h"

typedef struct Gate {
    const GateOptions *options;
    TestTable allowed, saved;
    Output file;
    size_t unknown; // tests that had no count to check
} Gate;

// The suite has all the tests that were found. Exits if a file is unfit for them.
void gate_open(Gate *gate, const Settings *settings, const Suite *suite);

// Fails the test if it has grown or has no count, or else notes its count.
void gate_judge(Gate *gate, Test *test);

// Gives a notice for each count whose test no longer exists.
void gate_mention_gone(const Gate *gate, Report *report);

// Saves the counts if that was asked for and the run is `complete`. False, after a message, if it has not.
bool gate_close(Gate *gate, bool complete);
