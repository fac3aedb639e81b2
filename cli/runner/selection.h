// Chooses which of a suite's tests run, and in what order.
#pragma once

#include "cli/runner/settings.h"
#include "cli/runner/suite.h"

// Exits if the patterns leave no test. Fixtures come along, and each test follows those that it depends on.
void suite_select(Suite *suite, const Settings *settings);
