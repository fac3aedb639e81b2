// What is worked out across a unit's traces: its loops, what can move out of them, and which registers each trace
// needs.
#pragma once

#include "exec/jit/unit.h"

void analyse_loops(JitUnit *unit);
