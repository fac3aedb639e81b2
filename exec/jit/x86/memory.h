// Instructions for checks, loads and stores.
#pragma once

#include "exec/jit/x86/emitter.h"

void emit_check(Emitter *e, const Node *node);
void emit_load(Emitter *e, const Node *node);
void emit_store(Emitter *e, const Node *node);
void emit_scan(Emitter *e, const Node *node);
void emit_wipe(Emitter *e, const Node *node);
