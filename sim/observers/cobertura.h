// Coverage as Cobertura's XML, which GitLab and Jenkins show beside a change.
#pragma once

#include "sim/observers/coverage.h"

// Files under the folder `root`, which may be NULL, are named from there. False if the host is out of memory.
bool cobertura_write(Coverage *coverage, const char *root, FILE *out);
