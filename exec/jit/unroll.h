// A short vector loop spends much of its time on storing registers that the next iteration overwrites. Several
// iterations in one stretch store them once, share their checks, and keep what they pass on in the host's registers.
#pragma once

#include "exec/jit/graph.h"
#include "exec/jit/unit.h"

// How many iterations a loop should run at once, given its plain trace and its last segment; or 0.
unsigned copies_to_unroll(const JitUnit *unit, const Trace *plain, const Segment *last);
