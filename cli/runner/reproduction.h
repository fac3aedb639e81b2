// The command with which a user repeats a test.
#pragma once

#include "cli/runner/test.h"

// Writes a command for bash that runs the test as the runner does. It holds no value from the runner's environment,
// since reports are published.
void put_reproduction(const Test *test, const Settings *settings, FILE *out);
