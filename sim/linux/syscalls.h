// The handlers of the system calls. Each subject has a file, and these are what they offer each other and linux.c.
#pragma once

#include "sim/linux/guest_time.h"
#include "sim/linux/process_ids.h"
#include "sim/linux/signals.h"

#define CALL(number, name, ...) int64_t sys_##name(Call *call);
#define LIKE(number, name, other, ...) int64_t sys_##other(Call *call);
#define PASS(...)
#define LACK(...)
#include "sim/linux/calls.def"

// children.c

// Processes that may share memory run one at a time, as threads do. This waits for our next turn.
void take_run_lock(Machine *machine);

// Moves a process that shares memory into a simulator of its own. Gives 0 there, and CALL_NO_RESULT here.
int64_t leave_shared_memory(Call *call);

// Takes note of the host's SIGCHLD, and says whether the guest is to get it.
bool child_changed(Machine *machine, const HostSignal *signal);

// files.c

// The status of the descriptor at this index.
struct stat;
int64_t call_file_status(Call *call, unsigned index, struct stat *status);

// futex.c

// Gives the number woken.
int futex_wake(Machine *machine, uint32_t address, uint32_t bits, int count);

// Frees a lock whose owner has died, if the word still names that thread.
void futex_abandon(Machine *machine, uint32_t address, int32_t owner, bool inherits_priority);

// limits.c
int64_t limit_get(Machine *machine, uint32_t resource, Limit *limit);
void enforce_processor_limit(Machine *machine);

// signal_calls.c

// Blocks these signals instead of the usual ones until the call ends, if the address is not 0.
int call_set_temporary_mask(Call *call, uint32_t address, uint32_t size);
int guest_write_signal_info(Call *call, uint32_t address, const SignalInfo *info);

// system.c
struct rusage;
void task_rename(Task *task, const char *name, size_t most);
int guest_write_usage(Call *call, uint32_t address, const struct rusage *usage);

// threads.c
void become_only_thread(Call *call);
int64_t clone_thread(Call *call); // or a process that shares memory
void end_vm_child(Machine *machine, unsigned number, int code, int status);

// The flags of clone that any kind of child may have.
#define CLONE_DETAILS                                                                                            \
    (CSIGNAL | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_UNTRACED | \
     CLONE_DETACHED | CLONE_SYSVSEM | CLONE_IO)
void clone_set_up_child(Call *call, Thread *child);

// timers.c
void timers_fire(Machine *machine);
int64_t timers_next(const Machine *machine); // the first deadline that sleeping can reach, or NEVER
