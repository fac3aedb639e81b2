// The reservation of a locked load lasts through other threads' turns, unless something writes what was loaded.
#pragma once

#include "sim/core/state.h"

// Before and after a thread runs.
void reservation_resume(Machine *machine, Thread *thread);
void reservation_suspend(Machine *machine, Thread *thread);

// Before a thread is freed or overwritten, and after it is put back from a snapshot.
void reservation_unwatch(Machine *machine, Thread *thread);
void reservation_watch(Machine *machine, Thread *thread);

void reservation_drop(Machine *machine, Thread *thread);

// For when other processes have run, whose stores cannot be seen.
void reservations_drop_shared(Machine *machine);
