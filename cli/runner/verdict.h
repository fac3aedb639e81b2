// Judges a test that has ended, by its status, its output and its cases.
#pragma once

#include "cli/runner/capture.h"
#include "cli/runner/test.h"
#include "sim/check/options.h"
#include "sim/core/state.h"

typedef struct Ending {
    int status;  // as wait gives it
    bool killed; // by the runner, after the time limit
    double time_limit;
    MachineHalt halt;
    const Findings *findings;
} Ending;

// How much of its output has to be kept for that.
size_t bytes_to_judge(const Test *test);

// It may write to the spare path.
void judge(Test *test, Ending ending, const Capture *output, const char *spare_path);
