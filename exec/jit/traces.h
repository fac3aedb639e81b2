// Strings a graph's segments together along their hot ways, and makes the nodes of each such trace.
#pragma once

#include "exec/jit/graph.h"
#include "exec/jit/vector/stretch.h"

// unit->target must be set. False if the unit has no room for it all, or the host no memory.
bool build_traces(JitUnit *unit, const Graph *graph, BlockCache *cache, StretchBuilder *stretch);
