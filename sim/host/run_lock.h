// A lock that a process and all that it forks have in common. Those that share memory hold it while they run, since a
// locked load and store are only atomic when nothing else runs between them.
#pragma once

#include <stdbool.h>

typedef struct RunLock {
    struct SharedMutex *shared; // or NULL before the first fork
    bool held, stalled;
} RunLock;

bool run_lock_prepare(RunLock *lock); // before a fork
bool run_lock_take(RunLock *lock);    // lets those that wait for it go first; true if another process may have run
void run_lock_leave(RunLock *lock);
void run_lock_release(RunLock *lock);
