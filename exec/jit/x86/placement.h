// Decides which slots are in which host registers at the top of a trace. The first edge to reach it does so.
#pragma once

#include "exec/jit/x86/emitter.h"

// The value that a slot has on this edge, or 0 if the trace has not touched it.
Ref value_on_edge(const Emitter *e, const UnitEdge *edge, unsigned slot);

// Those that are newer than the Cpu on this edge.
SlotSet dirty_on_edge(const Emitter *e, const UnitEdge *edge);

Placement choose_placement(const Emitter *e, const UnitEdge *edge);
