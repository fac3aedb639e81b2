// Forking, and waiting for children.
#include "sim/linux/syscalls.h"

#include "sim/linux/robust_lists.h"
#include "sim/core/reservations.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

void take_run_lock(Machine *machine) {
    if (machine->forked) machine_announce(machine, PROCESS_TURN_ENDED);
    if (!process_of(machine)->has_relatives || !process_of(machine)->shares_memory) return;
    reservations_drop_shared(machine);
    robust_lists_leave_will(machine);
    host_call(machine->host, HOST_TAKE_RUN_LOCK, arg_number(0));
}

// A child that was to share its parent's memory until it calls execve gets a copy instead, as POSIX allows.
static int64_t fork_process(Call *call) {
    enum {
        SUPPORTED =
            CSIGNAL | CLONE_VFORK | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID
    };
    Machine *machine = call->machine;
    uint32_t flags = call->arg[0];
    if (flags & ~(SUPPORTED | (flags & CLONE_VFORK ? CLONE_VM : 0)))
        return call_unsupported(call, "flags", flags, -EINVAL);
    if (!machine_announce(machine, PROCESS_WILL_FORK)) return CALL_NO_RESULT;
    int64_t result = host_call(call->host, HOST_FORK, arg_number(0));
    if (result < 0) machine_announce(machine, PROCESS_FORK_FAILED);
    TRY(result);
    int32_t id = identity_after_fork(machine, (int32_t)result);
    if (result > 0) {
        take_run_lock(machine);
        if (flags & CLONE_PARENT_SETTID) guest_write(call, call->arg[2], &id, sizeof id);
        return id;
    }
    machine->forked = true;
    machine->state.random ^= (uint64_t)id << 32;
    become_only_thread(call);
    call->task->robust_list = 0;
    call->process->pending_count = 0;
    memset(call->process->timers, 0, sizeof call->process->timers);
    clone_set_up_child(call, call->thread);
    machine_announce(machine, PROCESS_IS_CHILD);
    take_run_lock(machine);
    return 0;
}

int64_t sys_clone(Call *call) { return call->arg[0] & CLONE_THREAD ? clone_thread(call) : fork_process(call); }

static bool abandons_children(const Process *process) {
    return process->actions[SIGCHLD].handler == HANDLER_IGNORE || process->actions[SIGCHLD].flags & SA_NOCLDWAIT;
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
    return !(process_of(machine)->actions[SIGCHLD].flags & SA_NOCLDSTOP) ||
           (code != CLD_STOPPED && code != CLD_CONTINUED);
}

// Gives the child's id, or 0 if none is ready and the caller will not wait.
static int64_t wait_for_child(Call *call, int type, int32_t id, uint32_t options, uint32_t usage_address,
                              SignalInfo *found) {
    siginfo_t info;
    struct rusage usage;
    *found = (SignalInfo){0};
    reap_abandoned(call->machine);
    int32_t host_id = (type == P_PGID ? process_group_to_host : process_id_to_host)(call->machine, id);
    TRY(ask_host(call->host, type, host_id, options, &info, &usage));
    if (!info.si_pid) return options & WNOHANG ? 0 : call_block(call, WAIT_OUTSIDE, INTERRUPT_MAY_RESTART);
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
