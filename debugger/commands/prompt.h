// Where commands come from: a script, a terminal, or a pipe. It is the only part that needs readline.
#pragma once

#include "debugger/control/front_end.h"
#include "sim/core/state.h"

// Unless it ends at a terminal, it gives the status of a program that has ended or faulted, and leaves that ending as
// the machine's halt.
int debug_at_prompt(Machine *machine, const DebugOptions *options);
