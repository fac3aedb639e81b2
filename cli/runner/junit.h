// JUnit XML, as Jenkins, GitLab and GitHub's reporters read it.
#pragma once

#include "cli/runner/test.h"

// Writes an element for the test or for each of its cases, and counts them. Once those so far take many megabytes, it
// leaves out what a test printed.
void junit_put_test(const Test *test, const Settings *settings, size_t size_so_far, size_t counts[VERDICT_COUNT],
                    FILE *out);
void junit_put_property(const Test *test, FILE *out); // its count of packets

// The whole document, around the cases that have been written to a file. False, with errno, if that cannot be read.
bool junit_put_suite(const size_t counts[VERDICT_COUNT], double seconds, Text properties, int cases, FILE *out);
