// The lists of the robust locks that threads hold, which are freed when their owners die.
#pragma once

#include "sim/linux/process.h"

// For a thread that ends, and for all of them.
void robust_list_abandon(Machine *machine, Thread *thread);
void robust_lists_abandon(Machine *machine);

// SIGKILL or a host program gives a process no time for that. So whenever its relatives may run, it leaves word of the
// locks that it holds in shared memory, and its parent frees them.
void robust_lists_leave_will(Machine *machine);
void robust_lists_carry_out_will(Machine *machine, int32_t host_id);
