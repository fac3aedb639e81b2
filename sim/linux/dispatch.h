// From a system call's number to its handler.
#pragma once

#include "sim/linux/process.h"

// Makes the call that is in the thread's registers, or attempts it again.
void call_attempt(Machine *machine, Thread *thread);
