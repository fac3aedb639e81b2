// Makes the nodes for the ops of one segment: from their templates, or as calls of their handlers.
#pragma once

#include "exec/jit/graph.h"
#include "exec/jit/instantiate.h"

// For one more op. If not, the stretch builder has failed.
bool unit_has_room(StretchBuilder *stretch);

// Whether the segment's branch is sure to go where the graph expects. A loop's end does once that has been guessed.
bool is_direct(const Segment *segment);

// If the loop `repeats` within the trace, its branch does not close a stretch that can still fall back.
Decision build_ops(StretchBuilder *stretch, const Segment *segment, bool repeats);
