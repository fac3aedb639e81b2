// Finds tests. A test's name is its path, from the working directory if it lies in there.
// A stray (layout.h) is a test that fails.
#pragma once

#include "cli/runner/settings.h"

// These exit if no test is found, or none matches the filter. The names are sorted, and each occurs once.
Words suite_find(char *const *paths);
void suite_select(Words *names, const Settings *settings);
