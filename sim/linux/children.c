// Forking, and waiting for children.
#include "sim/linux/syscalls.h"

#include "sim/linux/robust_lists.h"
#include "sim/linux/vfork.h"
#include "sim/linux/vm_children.h"
#include "sim/core/reservations.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

void take_run_lock(Machine *machine) {
    if (machine->forked) machine_announce(machine, PROCESS_TURN_ENDED);
    if (!process_of(machine)->has_relatives || !process_of(machine)->shares_memory) return;
    robust_lists_leave_will(machine);
    if (host_call(machine->host, HOST_TAKE_RUN_LOCK, arg_number(0))) reservations_drop_shared(machine);
}

// Gives the child's id in the parent, and 0 in the child. It gets a new id unless one is given.
static int64_t split(Call *call, long how, int32_t id) {
    Machine *machine = call->machine;
    bool is_real = !host_replayer(call->host); // a replay goes one way, and to its observers stays one process
    if (is_real && !machine_announce(machine, PROCESS_WILL_FORK)) return CALL_NO_RESULT;
    int64_t result = host_call(call->host, how, arg_number(0));
    if (is_real && result < 0) machine_announce(machine, PROCESS_FORK_FAILED);
    TRY(result);
    id = identity_after_fork(machine, (int32_t)result, id);
    if (result > 0) return id;
    machine->forked = is_real;
    machine->state.random ^= (uint64_t)id << 32;
    become_only_thread(call);
    call->task->robust_list = 0;
    call->process->owes_memory = false;
    call->process->pending_count = 0;
    memset(call->process->timers, 0, sizeof call->process->timers);
    if (is_real) machine_announce(machine, PROCESS_IS_CHILD);
    return 0;
}

static int64_t fork_process(Call *call) {
    Machine *machine = call->machine;
    uint32_t flags = call->arg[0];
    if (flags & ~(CLONE_DETAILS | CLONE_VFORK | CLONE_VM)) return call_unsupported(call, "flags", flags, -EINVAL);
    int64_t id = split(call, flags & CLONE_VFORK ? HOST_VFORK : HOST_FORK, 0);
    TRY(id);
    if (id == 0 && flags & CLONE_VM) vfork_start_child(machine);
    if (id == 0) clone_set_up_child(call, call->thread);
    if (id > 0 && flags & CLONE_VFORK) vfork_await_child(machine);
    if (id > 0 && flags & CLONE_PARENT_SETTID)
        guest_write(call, call->arg[2], &(int32_t){(int32_t)id}, sizeof(int32_t));
    if (id > 0) call->process->vm_children[call->task->vm_child].has_forked = true;
    take_run_lock(machine);
    return id;
}

int64_t leave_shared_memory(Call *call) {
    unsigned number = call->task->vm_child;
    int64_t id = split(call, HOST_FORK, process_id_of(call->process, call->task));
    if (id <= 0) return id;
    VmChild *parent = vm_child_with_id(call->process, call->process->vm_children[number].parent_id);
    if (parent) parent->has_forked = true;
    vm_child_remove(call->machine, number);
    take_run_lock(call->machine);
    return CALL_NO_RESULT;
}

int64_t sys_clone(Call *call) {
    uint32_t flags = call->arg[0];
    return flags & CLONE_THREAD || (flags & CLONE_VM && !(flags & CLONE_VFORK)) ? clone_thread(call)
                                                                                : fork_process(call);
}

static bool abandons_children(const Process *process) {
    return process->actions[0][SIGCHLD].handler == HANDLER_IGNORE || process->actions[0][SIGCHLD].flags & SA_NOCLDWAIT;
}

// Leaves a process id of 0 in *info if no child has anything to report.
static int64_t ask_host(Host *host, int type, int32_t id, uint32_t options, siginfo_t *info, struct rusage *usage) {
    return host_call(host, SYS_waitid, arg_number(type), arg_number(id), arg_out(info, sizeof *info),
                     arg_number(options | WNOHANG), arg_out(usage, sizeof *usage));
}

static void reap_abandoned(Machine *machine) {
    siginfo_t info;
    struct rusage usage;
    while (abandons_children(process_of(machine)) && ask_host(machine->host, P_ALL, 0, WEXITED, &info, &usage) == 0 &&
           info.si_pid)
        continue;
}

bool child_changed(Machine *machine, const HostSignal *signal) {
    int code = signal->code;
    if (code == CLD_KILLED || code == CLD_EXITED) robust_lists_carry_out_will(machine, signal->process);
    reap_abandoned(machine);
    return !(process_of(machine)->actions[0][SIGCHLD].flags & SA_NOCLDSTOP) ||
           (code != CLD_STOPPED && code != CLD_CONTINUED);
}

// Of those that share our memory and that the call asks about: one that has ended, or else any, or NULL.
static VmChild *find_vm_child(Call *call, int type, int32_t id, uint32_t options) {
    VmChild *found = NULL;
    for (VmChild *child = call->process->vm_children + 1; child <= call->process->vm_children + MAX_VM_CHILDREN;
         child++) {
        if (!child->id || child->parent_id != process_id_of(call->process, call->task)) continue;
        if (type == P_PID ? id != child->id : type == P_PGID && id) continue;
        if (!(options & __WALL) && (child->exit_signal == SIGCHLD) == !!(options & __WCLONE)) continue;
        if (!found || child->has_ended) found = child;
    }
    return found;
}

static int64_t reap_vm_child(Call *call, VmChild *child, uint32_t options, uint32_t usage_address, SignalInfo *found) {
    uint32_t user = host_call(call->host, SYS_getuid, arg_number(0));
    *found = (SignalInfo){SIGCHLD, 0, child->code, {child->id, user, child->status}};
    if (!(options & WNOWAIT)) child->id = 0;
    if (usage_address) TRY(guest_write_usage(call, usage_address, &(struct rusage){0}));
    return found->field[0];
}

// Gives the child's id, or 0 if none is ready and the caller will not wait.
static int64_t wait_for_child(Call *call, int type, int32_t id, uint32_t options, uint32_t usage_address,
                              SignalInfo *found) {
    siginfo_t info;
    struct rusage usage;
    *found = (SignalInfo){0};
    reap_abandoned(call->machine);
    int32_t host_id = (type == P_PGID ? process_group_to_host : process_id_to_host)(call->machine, id);
    VmChild *inside = find_vm_child(call, type, id, options);
    if (inside && inside->has_ended && options & WEXITED)
        return reap_vm_child(call, inside, options, usage_address, found);
    bool may_ask = (!call->task->vm_child || call->process->vm_children[call->task->vm_child].has_forked) &&
                   !(inside && type == P_PID);
    int64_t error = may_ask ? ask_host(call->host, type, host_id, options, &info, &usage) : -ECHILD;
    if (error && !inside) return error;
    if (error || !info.si_pid) return options & WNOHANG ? 0 : call_block(call, WAIT_OUTSIDE, INTERRUPT_MAY_RESTART);
    if (info.si_code == CLD_KILLED || info.si_code == CLD_EXITED)
        robust_lists_carry_out_will(call->machine, info.si_pid);
    if (usage_address) TRY(guest_write_usage(call, usage_address, &usage));
    *found = (SignalInfo){
        SIGCHLD, 0, info.si_code, {process_id_from_host(call->machine, info.si_pid), info.si_uid, info.si_status}};
    return found->field[0];
}

static uint32_t wait_status(const SignalInfo *info) {
    uint32_t value = info->field[2];
    switch (info->code) {
    case CLD_EXITED: return W_EXITCODE(value, 0);
    case CLD_KILLED: return value;
    case CLD_DUMPED: return value | WCOREFLAG;
    case CLD_CONTINUED: return 0xffff;
    default: return W_STOPCODE(value);
    }
}

int64_t sys_wait4(Call *call) {
    int32_t id = call_int(call, 0);
    if (call->arg[2] & (WEXITED | WNOWAIT)) return -EINVAL;
    if (id == INT32_MIN) return -ESRCH;
    SignalInfo info;
    int type = id > 0 ? P_PID : id == -1 ? P_ALL : P_PGID;
    int64_t child = wait_for_child(call, type, id < 0 ? -id : id, call->arg[2] | WEXITED, call->arg[3], &info);
    if (child > 0 && call->arg[1]) TRY(guest_write(call, call->arg[1], &(uint32_t){wait_status(&info)}, 4));
    return child;
}

int64_t sys_waitid(Call *call) {
    SignalInfo info;
    if (call->arg[0] > P_PGID) return -EINVAL;
    TRY(wait_for_child(call, call_int(call, 0), call_int(call, 1), call->arg[3], call->arg[4], &info));
    return call->arg[2] ? guest_write_signal_info(call, call->arg[2], &info) : 0;
}
