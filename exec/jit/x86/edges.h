// The code on the edges of a trace. None of it changes where values are, so the trace can go on after an exit.
#pragma once

#include "exec/jit/x86/emitter.h"

// Moves the slots to where the placement has them, and stores the others.
void conform(Emitter *e, const UnitEdge *edge, const Placement *placement);

// Gives the label of the edge's trace, which has a placement from then on.
Label *placed_label(Emitter *e, const UnitEdge *edge);

// Adds to FUEL.
void refund(Emitter *e, Fuel fuel);

// As the interpreter would have it, when the trace has cost so much.
void load_true_fuel(Emitter *e, HostRegister to, Fuel cost);

// Takes the edge if the flags say so.
void emit_edge(Emitter *e, const UnitEdge *edge, ConditionCode condition);

// Gives the address of code that takes an edge to the interpreter, or to a later trace.
const void *emit_cold_edge(Emitter *e, const UnitEdge *edge);

void aim_link(const Emitter *e, const Link *link, const Block *block);

// Makes the waiting jumps to a label come here.
void bind_label(Emitter *e, Label *label);
