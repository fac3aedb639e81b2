// What the later cores do for a guest without its monitor: events that go straight to it, and the virtual instructions.
#pragma once

#include "sim/standalone/board.h"

// Whether the monitor has set this bit of CCR for a thread that is now outside monitor mode.
bool is_left_to_guest(const Thread *thread, uint32_t bit);

// Sends the thread to that slot of GEVB.
void enter_guest(Thread *thread, unsigned vector, unsigned cause);

// Of the trap1 that the thread has just run.
bool is_virtual_instruction(const Thread *thread);
void run_virtual_instruction(Thread *thread);
