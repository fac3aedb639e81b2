// How threads share the core. They take turns here, but each has its own count of cycles, as if they ran side by side.
#pragma once

#include "sim/timing/model.h"
#include "sim/core/state.h"

// Gives a thread that is about to run a hardware thread, for which it may have to wait, and its share of the core.
void place_thread(Model *model, const Machine *machine, Thread *thread);
