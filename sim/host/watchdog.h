// Keeps a host program that the guest executes, and all that this starts, to the time limit.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What the process is to set its soft RLIMIT_LOCKS to. Linux ignores that limit but passes it on through fork and
// execve, so it marks all descendants, even those that leave their session or outlive their parent.
uint64_t watchdog_mark(uint64_t deadline);

// Starts a process that kills all the marked ones at the deadline. It ends when the caller and they have ended.
bool watchdog_start(uint64_t deadline);
