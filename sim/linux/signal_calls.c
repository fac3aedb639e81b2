// Sending, masking and waiting for signals.
#include "sim/linux/syscalls.h"

#include "sim/linux/signal_frame.h"
#include "sim/linux/vm_children.h"

#include <signal.h>
#include <string.h>

enum { HAS_RESTORER = 0x04000000, SIGINFO_BYTES = 128 };

static int read_set(Call *call, uint32_t address, uint32_t size, SignalSet *set) {
    return size == sizeof *set ? guest_read(call, address, set, sizeof *set) : -EINVAL;
}

int guest_write_signal_info(Call *call, uint32_t address, const SignalInfo *info) {
    uint8_t padded[SIGINFO_BYTES] = {0};
    memcpy(padded, info, sizeof *info);
    return guest_write(call, address, padded, sizeof padded);
}

// The kernel's structure is {handler, flags, mask}. Some C libraries put a restorer before the mask, and say so in the
// flags. It is never used, but they expect it in what they get back, so we answer in the layout last seen.
static uint32_t mask_offset(const SignalAction *action) { return action->flags & HAS_RESTORER ? 12 : 8; }

int64_t sys_rt_sigaction(Call *call) {
    int signal = call_int(call, 0);
    if (signal < 1 || signal > SIGNAL_COUNT || call->arg[3] != sizeof(SignalSet)) return -EINVAL;
    SignalAction *actions = actions_of(call->process, call->task), old = actions[signal], action = old;
    if (call->arg[1]) {
        if (signal == SIGKILL || signal == SIGSTOP) return -EINVAL;
        TRY(guest_read(call, call->arg[1], &action, offsetof(SignalAction, mask)));
        TRY(guest_read(call, call->arg[1] + mask_offset(&action), &action.mask, sizeof action.mask));
        actions[signal] = action;
        if (signal_is_ignored(actions, signal))
            signals_discard(call->process, signal_bit(signal), call->task->vm_child ? call->task->id : 0);
    }
    if (!call->arg[2]) return 0;
    uint32_t words[5] = {old.handler, old.flags};
    memcpy((char *)words + mask_offset(&action), &old.mask, sizeof old.mask);
    return guest_write(call, call->arg[2], words, mask_offset(&action) + sizeof old.mask);
}

int64_t sys_rt_sigprocmask(Call *call) {
    SignalSet old = call->task->blocked, set;
    if (call->arg[3] != sizeof set) return -EINVAL;
    if (call->arg[1]) {
        TRY(guest_read(call, call->arg[1], &set, sizeof set));
        if (call->arg[0] > SIG_SETMASK) return -EINVAL;
        set_blocked_signals(call->task, call->arg[0] == SIG_BLOCK     ? old | set
                                        : call->arg[0] == SIG_UNBLOCK ? old & ~set
                                                                      : set);
    }
    return call->arg[2] ? guest_write(call, call->arg[2], &old, sizeof old) : 0;
}

int64_t sys_rt_sigpending(Call *call) {
    SignalSet pending = signals_pending(call->machine, call->thread) & call->task->blocked;
    return call->arg[1] <= sizeof pending ? guest_write(call, call->arg[0], &pending, call->arg[1]) : -EINVAL;
}

int call_set_temporary_mask(Call *call, uint32_t address, uint32_t size) {
    SignalSet set;
    if (call->again || !address) return 0;
    int error = read_set(call, address, size, &set);
    if (error) return error;
    call->task->usual_blocked = call->task->blocked;
    call->task->mask_is_temporary = true;
    set_blocked_signals(call->task, set);
    return 0;
}

int64_t sys_rt_sigsuspend(Call *call) {
    if (!call->arg[0]) return -EFAULT;
    TRY(call_set_temporary_mask(call, call->arg[0], call->arg[1]));
    return call_block(call, WAIT_OUTSIDE, INTERRUPT_FAILS);
}

int64_t sys_rt_sigtimedwait(Call *call) {
    SignalSet *wanted = &call->task->wait.signals;
    if (!call->again) TRY(read_set(call, call->arg[0], call->arg[3], wanted));
    *wanted &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    TRY(call_set_deadline(call, call->arg[2], DURATION));
    SignalInfo info;
    if (!signal_take(call->machine, call->thread, *wanted, &info))
        return call_time_left(call) == 0 ? -EAGAIN : call_block(call, WAIT_OUTSIDE, INTERRUPT_FAILS);
    if (call->arg[1]) TRY(guest_write_signal_info(call, call->arg[1], &info));
    return info.number;
}

static int64_t send_inside(Call *call, int32_t thread, const SignalInfo *info) {
    if (info->number < 0 || info->number > SIGNAL_COUNT) return -EINVAL;
    if (thread && !thread_with_id(call->machine, thread)) return -ESRCH;
    return !info->number || signal_send(call->machine, &(PendingSignal){*info, thread}) ? 0 : -EAGAIN;
}

// A signal for a thread of another process goes to that process, whose threads the host cannot see.
static int64_t send(Call *call, int32_t process, int32_t thread, const SignalInfo *info) {
    if (process == call->process->id) return send_inside(call, thread, info);
    const VmChild *child = vm_child_with_id(call->process, process);
    if (child)
        return child->has_ended ? 0 : send_inside(call, thread ?: vm_child_thread_id(call->machine, child), info);
    if (thread && thread_with_id(call->machine, process)) return -ESRCH;
    HostArg target = arg_number(process_id_to_host(call->machine, process)), number = arg_number(info->number);
    if (info->code != SI_QUEUE) return host_call(call->host, SYS_kill, target, number);
    siginfo_t queued = {.si_signo = info->number, .si_code = SI_QUEUE};
    queued.si_pid = process_id_to_host(call->machine, call->process->id);
    queued.si_uid = info->field[1];
    queued.si_int = (int)info->field[2];
    return host_call(call->host, SYS_rt_sigqueueinfo, target, number, arg_in(&queued, sizeof queued));
}

static int64_t send_plain(Call *call, int32_t process, int32_t thread, int signal) {
    uint32_t user = host_call(call->host, SYS_getuid, arg_number(0));
    return send(
        call, process, thread,
        &(SignalInfo){signal, 0, thread ? SI_TKILL : SI_USER, {process_id_of(call->process, call->task), user}});
}

int64_t sys_kill(Call *call) { return send_plain(call, call_int(call, 0), 0, call_int(call, 1)); }

int64_t sys_tkill(Call *call) {
    return call_int(call, 0) > 0 ? send_plain(call, call->process->id, call_int(call, 0), call_int(call, 1)) : -EINVAL;
}

int64_t sys_tgkill(Call *call) {
    if (call_int(call, 0) <= 0 || call_int(call, 1) <= 0) return -EINVAL;
    return send_plain(call, call_int(call, 0), call_int(call, 1), call_int(call, 2));
}

// The signal's number is the argument at `index`, and its siginfo the next.
static int64_t send_queued(Call *call, int32_t thread, unsigned index) {
    SignalInfo info;
    TRY(guest_read(call, call->arg[index + 1], &info, sizeof info));
    info.number = call_int(call, index);
    return call_int(call, 0) > 0 ? send(call, call_int(call, 0), thread, &info) : -ESRCH;
}

int64_t sys_rt_sigqueueinfo(Call *call) { return send_queued(call, 0, 1); }
int64_t sys_rt_tgsigqueueinfo(Call *call) {
    return call_int(call, 1) > 0 ? send_queued(call, call_int(call, 1), 2) : -EINVAL;
}

int64_t sys_sigaltstack(Call *call) {
    SignalStack old = signal_stack_status(call->thread), stack;
    if (call->arg[0]) {
        TRY(guest_read(call, call->arg[0], &stack, sizeof stack));
        TRY(signal_stack_set(call->thread, &stack));
    }
    return call->arg[1] ? guest_write(call, call->arg[1], &old, sizeof old) : 0;
}

int64_t sys_rt_sigreturn(Call *call) {
    if (signal_frame_pop(call->machine, call->thread)) return CALL_NO_RESULT;
    machine_notice(call->machine, "rt_sigreturn finds no signal frame at r29 = 0x%08x", call->thread->cpu.reg[REG_SP]);
    machine_halt(call->machine, (MachineHalt){.kind = HALT_KILLED, .signal = SIGSEGV});
    return CALL_NO_RESULT;
}
