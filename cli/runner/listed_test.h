// Runs and judges a test that comes from a list as its build system would.
#pragma once

#include "cli/runner/test.h"

// A command that holds no Hexagon program, such as a script's, runs on the host.
void listed_prepare(Test *test, const Settings *settings);

// Just before it starts, since an earlier test may make the files.
void listed_check_files(Test *test);

// For a test that exited with this status. The output is needed only if the listing matches it.
void listed_judge(Test *test, int status, Text output);
