// Allocates registers in one pass down a trace. A guest's register is stored only when its value loses its host
// register, or at an edge. Nothing here changes the host's flags, but for a store of a sunk value.
#pragma once

#include "exec/jit/x86/emitter.h"

// Starts on these nodes, with slots where the placement has them.
void registers_start(Emitter *e, const Placement *placement, Ref first, Ref end);

// Goes on to the node at this position.
void registers_advance(Emitter *e, Ref position);

// These keep what they give for the rest of the node. An operand may be in memory.
int in_register(Emitter *e, Ref ref);
Rm as_operand(Emitter *e, Ref ref, bool wide);
int in_float_register(Emitter *e, Ref ref, bool wide);
Rm as_float_operand(Emitter *e, Ref ref, bool wide);

// Whether it is in a register that nothing needs after this node.
bool is_dying(const Emitter *e, Ref ref);

// A register for the node's value. The first may be that of an operand; the second starts as a copy of `ref`.
int result_register(Emitter *e, uint32_t file);
int result_from(Emitter *e, uint32_t file, Ref ref);

void set_slot(Emitter *e, unsigned slot, Ref value);
void reload_slot(Emitter *e, unsigned slot);
void prepare_for_call(Emitter *e, const Call *call);
void prepare_for_stretch(Emitter *e);

// Writes a value to a slot of the Cpu, and notes nothing.
void store_value(Emitter *e, unsigned slot, Ref value);

// A comparison of integers, of which `a` is in a register or `b` is a constant that fits.
ConditionCode emit_comparison(Emitter *e, const Node *compare, Rm a, Ref b);
