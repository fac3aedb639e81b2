// Starting and ending threads.
#include "sim/linux/syscalls.h"

#include "sim/linux/robust_lists.h"
#include "sim/linux/vm_children.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>

// A thread's id is the process's plus a multiple of this, so that it is unlikely to be a thread of another process.
// Where the guest has the host's ids, it lies above all of those.
enum { ID_STEP = 1 << 16, ID_SERIALS = MAX_THREADS, HOST_ID_END = 1 << 22 };

static int32_t new_id(const Machine *machine) {
    Process *process = process_of(machine);
    for (;;) {
        process->last_thread_serial = process->last_thread_serial % ID_SERIALS + 1;
        int32_t id = process->id % (machine->options.deterministic ? ID_STEP : HOST_ID_END) +
                     (int32_t)process->last_thread_serial * ID_STEP;
        if (!machine->options.deterministic) id += HOST_ID_END;
        if (machine->state.threads_created <= ID_SERIALS ||
            (!thread_with_id(machine, id) && !vm_child_with_id(process, id)))
            return id;
    }
}

void clone_set_up_child(Call *call, Thread *child) {
    uint32_t flags = call->arg[0];
    Task *task = task_of(child);
    if (call->arg[1]) child->cpu.reg[REG_SP] = call->arg[1];
    if (call->arg[1]) cpu_forget_shadow(&child->cpu);
    if (flags & CLONE_SETTLS) child->cpu.reg[REG_UGP] = call->arg[4];
    if (flags & CLONE_CHILD_SETTID) guest_write(call, call->arg[3], &task->id, sizeof task->id);
    task->id_address = flags & CLONE_CHILD_CLEARTID ? call->arg[3] : 0;
}

// The user's other processes would count too, but only a fork can ask the host about those.
static bool has_all_allowed_tasks(Call *call) {
    return limit_is_set(call->process, RLIMIT_NPROC) &&
           call->machine->state.thread_count >= call->process->limits[RLIMIT_NPROC].soft &&
           host_call(call->host, SYS_getuid, arg_number(0)) != 0;
}

int64_t clone_thread(Call *call) {
    enum { SHARED = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };
    uint32_t flags = call->arg[0];
    bool is_process = !(flags & CLONE_THREAD);
    if (!(flags & CLONE_VM) || (!is_process && !(flags & CLONE_SIGHAND))) return -EINVAL;
    if (is_process ? flags & ~(SHARED | CLONE_DETAILS) : (flags & SHARED) != SHARED)
        return call_unsupported(call, "flags", flags, -EINVAL);
    unsigned limit = call->machine->options.max_threads;
    if (call->machine->state.thread_count >= limit) {
        machine_notice(call->machine,
                       "the program has reached the limit of %u threads; to allow more, add: --max-threads=N", limit);
        return -EAGAIN;
    }
    if (has_all_allowed_tasks(call)) return -EAGAIN;
    int32_t id = new_id(call->machine);
    int process = is_process ? vm_child_create(call->machine, call->task, id, flags) : call->task->vm_child;
    TRY(process);
    Thread *child = machine_add_thread(call->machine, &call->thread->cpu);
    if (!child) {
        machine_lack_memory(call->machine);
        return CALL_NO_RESULT;
    }
    Task *task = task_of(child);
    *task = (Task){.id = id,
                   .vm_child = process,
                   .barred_processors = call->task->barred_processors,
                   .blocked = call->task->blocked};
    memcpy(task->name, call->task->name, sizeof task->name);
    child->cpu.reg[0] = 0;
    clone_set_up_child(call, child);
    if (flags & CLONE_PARENT_SETTID) guest_write(call, call->arg[2], &id, sizeof id);
    return id;
}

void become_only_thread(Call *call) {
    Machine *machine = call->machine;
    for (unsigned i = machine->state.thread_count; i-- > 0;)
        if (machine->threads[i] != call->thread) task_remove(machine, machine->threads[i]);
    vm_children_forget(machine, call->task);
    call->task->id = call->process->id;
}

static void release_memory(Machine *machine, Thread *thread) {
    uint32_t address = task_of(thread)->id_address;
    robust_list_abandon(machine, thread);
    void *id = address ? memory_span(machine->memory, address, sizeof(int32_t), ACCESS_WRITE) : NULL;
    if (!id) return;
    memset(id, 0, sizeof(int32_t));
    futex_wake(machine, address, ~0u, 1);
}

void end_vm_child(Machine *machine, unsigned number, int code, int status) {
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (task_of(machine->threads[i])->vm_child == number) release_memory(machine, machine->threads[i]);
    vm_child_end(machine, number, code, status);
}

int64_t sys_exit_group(Call *call) {
    if (call->task->vm_child)
        end_vm_child(call->machine, call->task->vm_child, CLD_EXITED, call_int(call, 0) & 0xff);
    else
        machine_halt(call->machine, (MachineHalt){.kind = HALT_EXITED, .status = call_int(call, 0) & 0xff});
    return CALL_NO_RESULT;
}

static bool is_last_of_process(const Call *call) {
    for (unsigned i = 0; i < call->machine->state.thread_count; i++) {
        const Task *other = task_of(call->machine->threads[i]);
        if (other != call->task && other->vm_child == call->task->vm_child) return false;
    }
    return true;
}

int64_t sys_exit(Call *call) {
    if (is_last_of_process(call)) return sys_exit_group(call);
    release_memory(call->machine, call->thread);
    task_remove(call->machine, call->thread);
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
