// A child of vfork runs in a copy of the simulator while its parent waits, and then sends back what it has written.
#pragma once

#include "sim/linux/process.h"

void vfork_start_child(Machine *machine);

// Before the child executes or ends. It does nothing in any other process.
void vfork_send_memory(Machine *machine);

void vfork_await_child(Machine *machine);
