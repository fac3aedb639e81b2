// The code for a tool's watches and ways. It needs no register but the scratch one, and moves no value.
#pragma once

#include "exec/jit/x86/emitter.h"

// The ways from compiled code to a tool's functions, which all units share.
void emit_tool_calls(Assembler *as, NativeCode *native);

void emit_watch(Emitter *e, const UnitHook *hook);
void emit_bank_check(Emitter *e, const Node *node);

void emit_near_way(Emitter *e, const Way *way);
void emit_far_way(Emitter *e, const Way *way); // to the scratch register, with the others as between units
