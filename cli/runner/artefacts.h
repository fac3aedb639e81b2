// What is kept of a test that failed.
#pragma once

#include "cli/runner/test.h"

// Creates the folder if need be, and gives its full path. Exits on failure.
char *artefacts_prepare(const char *folder);

// Moves the scratch folder and the recording, if there is one, to a new folder, which test->artefacts then names.
void artefacts_keep(Test *test, const Settings *settings, const char *scratch, const char *recording);
