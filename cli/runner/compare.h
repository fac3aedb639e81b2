// Compares what a test printed with what it should have.
#pragma once

#include "cli/runner/capture.h"
#include "cli/runner/test.h"

// How much of the output has to be kept for that.
size_t bytes_to_compare(const Test *test);

// A mismatch fails the test, and fills in its difference, for which it may write to the spare path.
void compare_output(Test *test, const Capture *output, const char *spare_path);
