// Starting and ending threads.
#include "sim/linux/syscalls.h"

#include "sim/linux/futex_queues.h"
#include "sim/linux/robust_lists.h"

#include <sched.h>
#include <string.h>

// A thread's id is the process's plus a multiple of this, so that it is unlikely to be a thread of another process.
// Where the guest has the host's ids, it lies above all of those.
enum { ID_STEP = 1 << 16, ID_SERIALS = MAX_THREADS, HOST_ID_END = 1 << 22 };

static int32_t new_id(const Machine *machine) {
    Process *process = process_of(machine);
    for (;;) {
        process->last_thread_serial = process->last_thread_serial % ID_SERIALS + 1;
        int32_t id = process->id + (int32_t)process->last_thread_serial * ID_STEP;
        if (!machine->options.deterministic) id += HOST_ID_END;
        if (machine->state.threads_created <= ID_SERIALS || !thread_with_id(machine, id)) return id;
    }
}

void clone_set_up_child(Call *call, Thread *child) {
    uint32_t flags = call->arg[0];
    Task *task = task_of(child);
    if (call->arg[1]) child->cpu.reg[REG_SP] = call->arg[1];
    if (flags & CLONE_SETTLS) child->cpu.reg[REG_UGP] = call->arg[4];
    if (flags & CLONE_CHILD_SETTID) guest_write(call, call->arg[3], &task->id, sizeof task->id);
    task->id_address = flags & CLONE_CHILD_CLEARTID ? call->arg[3] : 0;
}

int64_t clone_thread(Call *call) {
    enum { SHARED = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };
    uint32_t flags = call->arg[0];
    if (!(flags & CLONE_VM) || !(flags & CLONE_SIGHAND)) return -EINVAL;
    if ((flags & SHARED) != SHARED) return call_unsupported(call, "flags", flags, -EINVAL);
    unsigned limit = call->machine->options.max_threads;
    if (call->machine->state.thread_count >= limit) {
        machine_notice(call->machine,
                       "the program has reached the limit of %u threads; to allow more, add: --max-threads=N", limit);
        return -EAGAIN;
    }
    int32_t id = new_id(call->machine);
    Thread *child = machine_add_thread(call->machine, &call->thread->cpu);
    if (!child) {
        machine_lack_memory(call->machine);
        return CALL_NO_RESULT;
    }
    Task *task = task_of(child);
    *task = (Task){.id = id, .barred_processors = call->task->barred_processors, .blocked = call->task->blocked};
    memcpy(task->name, call->task->name, sizeof task->name);
    child->cpu.reg[0] = 0;
    clone_set_up_child(call, child);
    if (flags & CLONE_PARENT_SETTID) guest_write(call, call->arg[2], &id, sizeof id);
    return id;
}

static void remove_thread(Machine *machine, Thread *thread) {
    signals_discard(process_of(machine), ~(SignalSet)0, task_of(thread)->id);
    futex_dequeue(machine, thread);
    machine_remove_thread(machine, thread);
}

void become_only_thread(Call *call) {
    Machine *machine = call->machine;
    for (unsigned i = machine->state.thread_count; i-- > 0;)
        if (machine->threads[i] != call->thread) remove_thread(machine, machine->threads[i]);
    call->task->id = call->process->id;
}

int64_t sys_exit_group(Call *call) {
    machine_halt(call->machine, (MachineHalt){.kind = HALT_EXITED, .status = call_int(call, 0) & 0xff});
    return CALL_NO_RESULT;
}

int64_t sys_exit(Call *call) {
    if (call->machine->state.thread_count == 1) return sys_exit_group(call);
    robust_list_abandon(call->machine, call->thread);
    uint32_t address = call->task->id_address, zero = 0;
    if (address && guest_write(call, address, &zero, sizeof zero) == 0) futex_wake(call->machine, address, ~0u, 1);
    remove_thread(call->machine, call->thread);
    return CALL_NO_RESULT;
}

int64_t sys_set_tid_address(Call *call) {
    call->task->id_address = call->arg[0];
    return call->task->id;
}

int64_t sys_sched_yield(Call *call) {
    machine_yield(call->machine);
    return 0;
}
