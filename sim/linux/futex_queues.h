// Who waits on which futex, in order of arrival, so that a wake need not look at every thread.
#pragma once

#include "sim/linux/process.h"

// Puts the thread last among the waiters on Wait.futex.
void futex_enqueue(Machine *machine, Thread *thread);

// For a thread that ends. One whose wait is merely over is dropped by the next search that meets it.
void futex_dequeue(Machine *machine, Thread *thread);

// The thread that has waited longest for any of these bits, or NULL.
Thread *futex_first_waiter(Machine *machine, uint32_t address, uint32_t bits);
