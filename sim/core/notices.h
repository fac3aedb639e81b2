// Remarks to the user about a run that goes on.
#pragma once

#include "sim/core/state.h"

// Prints a line, unless it has been printed before.
__attribute__((format(printf, 2, 3))) void machine_notice(Machine *machine, const char *format, ...);

void machine_release_notices(Machine *machine);
