// The end of a system call, which another thread may bring about.
#pragma once

#include "sim/linux/process.h"

// Ends the thread's call with this result.
void call_finish(Machine *machine, Thread *thread, int64_t result);
