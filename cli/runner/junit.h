// JUnit XML, as Jenkins, GitLab and GitHub's reporters read it.
#pragma once

#include "cli/runner/test.h"

void junit_put_case(const Test *test, const Settings *settings, FILE *out);

// The whole document, around the cases that have been written to a file. False, with errno, if that cannot be read.
bool junit_put_suite(const size_t counts[VERDICT_COUNT], double seconds, int cases, FILE *out);
