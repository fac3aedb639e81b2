// Instructions for the nodes that only compute.
#pragma once

#include "exec/jit/x86/emitter.h"

void emit_arithmetic(Emitter *e, const Node *node);

// Sets the flags, and gives the code under which the comparison holds.
ConditionCode emit_condition(Emitter *e, Ref comparison);
