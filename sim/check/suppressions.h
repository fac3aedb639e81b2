// The findings that a user does not want to hear of.
#pragma once

#include "sim/core/state.h"

typedef struct Suppressions Suppressions;

Suppressions *suppressions_read(const char *path, Failure *failure); // NULL on failure
void suppressions_destroy(Suppressions *suppressions);

// Whether one for that check names the function or the source file of this code. There may be none at all.
bool suppressions_cover(const Suppressions *suppressions, unsigned check, const Machine *machine, uint32_t address);
