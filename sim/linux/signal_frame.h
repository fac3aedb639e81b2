// The frame that the kernel leaves on the stack for a handler, and the alternate stack.
#pragma once

#include "sim/linux/process.h"

// Makes the thread call the handler. False if its stack has no room.
bool signal_frame_push(Machine *machine, Thread *thread, const SignalInfo *info, const SignalAction *action);

// Returns the thread to what its handler interrupted. False if there is no frame at its stack pointer.
bool signal_frame_pop(Machine *machine, Thread *thread);

bool signal_frame_unwind(const Machine *machine, uint32_t registers[32], uint32_t *pc); // for Os.unwind

SignalStack signal_stack_status(Thread *thread);
int signal_stack_set(Thread *thread, const SignalStack *stack); // gives 0 or -errno
