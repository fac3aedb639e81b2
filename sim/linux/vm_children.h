// Processes that clone makes with CLONE_VM. Their threads run beside the first process's, each with its own id, and
// with its own signal actions, descriptors and working directory unless it shares them.
#pragma once

#include "sim/linux/process.h"

// Gives the new child's number, or -errno. It has no thread yet.
int vm_child_create(Machine *machine, const Task *parent, int32_t id, uint32_t clone_flags);

// Ends all its threads, and tells its parent. The first process always has one left.
void vm_child_end(Machine *machine, unsigned number, int code, int status);

// The same with no word to anyone, for one that goes on elsewhere.
void vm_child_remove(Machine *machine, unsigned number);

// For the one thread that is left after fork or execve: makes its process the first, and forgets the others.
void vm_children_forget(Machine *machine, Task *survivor);

// Gives the host's calls that process's descriptors and working directory.
void vm_child_use_files(Machine *machine, unsigned number);

VmChild *vm_child_with_id(Process *process, int32_t id);                  // or NULL
int32_t vm_child_thread_id(const Machine *machine, const VmChild *child); // of one of its threads, or 0

// Ends one thread.
void task_remove(Machine *machine, Thread *thread);
