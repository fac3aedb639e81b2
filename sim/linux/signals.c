#include "sim/linux/signals.h"

#include <signal.h>
#include <string.h>

enum { FIRST_REAL_TIME_SIGNAL = 32 };

bool signal_is_ignored(const SignalAction *actions, int signal) {
    if (actions[signal].handler != HANDLER_DEFAULT) return actions[signal].handler == HANDLER_IGNORE;
    return signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
}

void reset_signal_actions(SignalAction *actions, SignalSet ignored) {
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        actions[signal] = (SignalAction){.handler = ignored & signal_bit(signal) ? HANDLER_IGNORE : HANDLER_DEFAULT};
}

void set_blocked_signals(Task *task, SignalSet signals) {
    task->blocked = signals & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

bool signal_send(Machine *machine, const PendingSignal *signal) {
    Process *process = process_of(machine);
    if (signal->info.number == SIGCONT) signals_discard(process, STOPPING_SIGNALS, 0);
    if (signal_bit(signal->info.number) & STOPPING_SIGNALS) signals_discard(process, signal_bit(SIGCONT), 0);
    bool real_time = signal->info.number >= FIRST_REAL_TIME_SIGNAL;
    for (unsigned i = 0; !real_time && i < process->pending_count; i++)
        if (process->pending[i].info.number == signal->info.number && process->pending[i].thread == signal->thread)
            return true;
    // Real-time signals queue up, but must leave room for the others.
    unsigned limit = real_time ? MAX_PENDING_SIGNALS / 2 : MAX_PENDING_SIGNALS;
    if (process->pending_count >= limit) {
        machine_notice(machine, "the program has reached the limit of %u queued signals", limit);
        return false;
    }
    process->pending[process->pending_count++] = *signal;
    return true;
}

static bool is_for(const PendingSignal *signal, Thread *thread) {
    return signal->thread ? signal->thread == task_of(thread)->id : !task_of(thread)->vm_child;
}

SignalSet signals_pending(const Machine *machine, Thread *thread) {
    const Process *process = process_of(machine);
    SignalSet pending = 0;
    for (unsigned i = 0; i < process->pending_count; i++)
        if (is_for(&process->pending[i], thread)) pending |= signal_bit(process->pending[i].info.number);
    return pending;
}

static int lowest_signal(SignalSet signals) { return __builtin_ctzll(signals) + 1; }

bool signal_take(Machine *machine, Thread *thread, SignalSet wanted, SignalInfo *info) {
    Process *process = process_of(machine);
    wanted &= signals_pending(machine, thread);
    if (!wanted) return false;
    PendingSignal *signal = process->pending;
    while (signal->info.number != lowest_signal(wanted) || !is_for(signal, thread)) signal++;
    *info = signal->info;
    process->pending_count--;
    memmove(signal, signal + 1, (process->pending + process->pending_count - signal) * sizeof *signal);
    return true;
}

void signals_discard(Process *process, SignalSet signals, int32_t thread) {
    unsigned kept = 0;
    for (const PendingSignal *signal = process->pending; signal < process->pending + process->pending_count; signal++)
        if (!(signals & signal_bit(signal->info.number)) || (thread && signal->thread != thread))
            process->pending[kept++] = *signal;
    process->pending_count = kept;
}

const SignalAction *signal_interrupting(const Machine *machine, Thread *thread) {
    for (SignalSet left = signals_pending(machine, thread) & ~task_of(thread)->blocked; left; left &= left - 1) {
        const SignalAction *action = &actions_of(process_of(machine), task_of(thread))[lowest_signal(left)];
        if (action->handler > HANDLER_IGNORE) return action;
    }
    return NULL;
}
