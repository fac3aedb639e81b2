#include "sim/linux/robust_lists.h"

#include "sim/linux/address_space.h"
#include "sim/linux/syscalls.h"

enum { MAX_LIST_LENGTH = 2048 }; // Linux's, against circles
enum { INHERITS_PRIORITY = 1 };  // a bit of each pointer

typedef struct ListHead {
    uint32_t first, offset, pending;
} ListHead;

typedef struct HeldLock {
    uint32_t address; // with INHERITS_PRIORITY
    int32_t owner;
} HeldLock;

// Gives the number of locks.
static size_t list_locks(Machine *machine, Thread *thread, HeldLock locks[MAX_LIST_LENGTH + 1]) {
    const Task *task = task_of(thread);
    ListHead head;
    size_t count = 0;
    if (!task->robust_list || !memory_peek(machine->memory, task->robust_list, &head, sizeof head)) return 0;
    for (uint32_t entry = head.first; count < MAX_LIST_LENGTH && (entry & ~INHERITS_PRIORITY) != task->robust_list;) {
        locks[count++] = (HeldLock){entry + head.offset, task->id};
        if (!memory_peek(machine->memory, entry & ~INHERITS_PRIORITY, &entry, sizeof entry)) break;
    }
    if (head.pending) locks[count++] = (HeldLock){head.pending + head.offset, task->id};
    return count;
}

static void abandon(Machine *machine, const HeldLock *lock) {
    futex_abandon(machine, lock->address & ~INHERITS_PRIORITY, lock->owner, lock->address & INHERITS_PRIORITY);
}

static bool is_shared(const Machine *machine, const HeldLock *lock) {
    return *page_kind(machine, lock->address) & PAGE_SHARED;
}

void robust_list_abandon(Machine *machine, Thread *thread) {
    HeldLock locks[MAX_LIST_LENGTH + 1];
    size_t count = list_locks(machine, thread, locks);
    for (size_t i = 0; i < count; i++) abandon(machine, &locks[i]);
    task_of(thread)->robust_list = 0;
}

// None of the threads will run again, so none may be handed a lock.
void robust_lists_abandon(Machine *machine) {
    if (!process_of(machine)->has_robust_lists) return;
    for (unsigned i = 0; i < machine->state.thread_count; i++) task_of(machine->threads[i])->wait.futex_bits = 0;
    for (unsigned i = 0; i < machine->state.thread_count; i++) robust_list_abandon(machine, machine->threads[i]);
}

void robust_lists_leave_will(Machine *machine) {
    if (!process_of(machine)->has_robust_lists) return;
    HeldLock will[WILL_BYTES / sizeof(HeldLock)], *end = will, locks[MAX_LIST_LENGTH + 1];
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        for (size_t left = list_locks(machine, machine->threads[i], locks); left-- > 0;)
            if (is_shared(machine, &locks[left]) && end < will + sizeof will / sizeof *will) *end++ = locks[left];
    host_call(machine->host, HOST_LEAVE_WILL, arg_in(will, (char *)end - (char *)will));
}

void robust_lists_carry_out_will(Machine *machine, int32_t host_id) {
    HeldLock will[WILL_BYTES / sizeof(HeldLock)];
    int64_t size = host_call(machine->host, HOST_TAKE_WILL, arg_number(host_id), arg_filled(will, sizeof will));
    for (int64_t i = 0; i < size / (int64_t)sizeof *will; i++)
        if (is_shared(machine, &will[i])) abandon(machine, &will[i]);
}

int64_t sys_set_robust_list(Call *call) {
    if (call->arg[1] != sizeof(ListHead)) return -EINVAL;
    call->task->robust_list = call->arg[0];
    call->process->has_robust_lists = true;
    return 0;
}

int64_t sys_get_robust_list(Call *call) {
    Thread *thread = call->arg[0] ? thread_with_id(call->machine, call_int(call, 0)) : call->thread;
    if (!thread) return -ESRCH;
    TRY(guest_write(call, call->arg[1], &task_of(thread)->robust_list, 4));
    return guest_write(call, call->arg[2], &(uint32_t){sizeof(ListHead)}, 4);
}
