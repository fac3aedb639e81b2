// HVX contexts. A thread works on registers of its own, into which the context that it selects is copied. So threads
// that select one context at the same time, as simple runtimes let them, do not disturb each other.
#pragma once

#include "sim/standalone/board.h"

void vector_contexts_reset(Board *board);

// Gives the thread the context that SSR.XA selects, once SSR.XE lets it look.
void vector_contexts_follow(Machine *machine, Thread *thread);
