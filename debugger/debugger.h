// The two ways into the debugger. Each takes over a machine that has not run yet.
#pragma once

#include "debugger/commands/prompt.h"

typedef int Debugger(Machine *machine, const DebugOptions *options);

// The GDB remote stub, with the prompt's commands behind its `monitor`. The other way is debug_at_prompt.
Debugger debug_remotely;
