// What the kernel would know of a guest's other processes, and they have to tell each other instead.
#pragma once

#include "sim/host/state.h"

#include <fcntl.h>

// These serve HOST_LOCK_DEADLOCKS, HOST_LEAVE_WILL and HOST_TAKE_WILL.
bool lock_wait_deadlocks(ProcessTable *table, int descriptor, struct flock wanted, bool is_new);
void will_leave(ProcessTable *table, const void *bytes, size_t size);
size_t will_take(ProcessTable *table, int process, void *bytes);
