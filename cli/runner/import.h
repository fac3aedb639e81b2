// Reads the test lists of CTest and Meson.
#pragma once

#include "cli/runner/suite.h"

// Each asks the tool about a build folder, and exits if that fails or there is no test.
Suite import_ctest(const char *folder);
Suite import_meson(const char *folder);
