// Pending signals and their delivery.
#include "sim/linux/call.h"

#include "sim/core/backtrace.h"

#include <signal.h>
#include <string.h>

enum { FIRST_REAL_TIME_SIGNAL = 32 };

static bool stops_by_default(int signal) {
    return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

bool signal_is_ignored(const Process *process, int signal) {
    if (process->actions[signal].handler != HANDLER_DEFAULT) return process->actions[signal].handler == HANDLER_IGNORE;
    return signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
}

void reset_signal_actions(Process *process, SignalSet ignored) {
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        process->actions[signal] =
            (SignalAction){.handler = ignored & signal_bit(signal) ? HANDLER_IGNORE : HANDLER_DEFAULT};
}

void set_blocked_signals(Task *task, SignalSet signals) {
    task->blocked = signals & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

bool signal_send(Machine *machine, const PendingSignal *signal) {
    Process *process = process_of(machine);
    bool real_time = signal->info.number >= FIRST_REAL_TIME_SIGNAL;
    for (unsigned i = 0; !real_time && i < process->pending_count; i++)
        if (process->pending[i].info.number == signal->info.number && process->pending[i].thread == signal->thread)
            return true;
    // Real-time signals queue up, but must leave room for the others.
    if (process->pending_count >= (real_time ? MAX_PENDING_SIGNALS / 2 : MAX_PENDING_SIGNALS)) return false;
    process->pending[process->pending_count++] = *signal;
    return true;
}

static bool is_for(const PendingSignal *signal, Thread *thread) {
    return !signal->thread || signal->thread == task_of(thread)->id;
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
        const SignalAction *action = &process_of(machine)->actions[lowest_signal(left)];
        if (action->handler > HANDLER_IGNORE) return action;
    }
    return NULL;
}

static bool run_handler(Machine *machine, Thread *thread, const SignalInfo *info) {
    SignalAction *action = &process_of(machine)->actions[info->number];
    Task *task = task_of(thread);
    strace_signal(machine, thread, info);
    if (!signal_frame_push(machine, thread, info, action)) return false;
    set_blocked_signals(task,
                        task->blocked | action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(info->number)));
    if (action->flags & SA_RESETHAND) action->handler = HANDLER_DEFAULT;
    return true;
}

static void kill_process(Machine *machine, const Thread *thread, int signal) {
    machine_select(machine, thread);
    machine_halt(machine, (MachineHalt){.kind = HALT_KILLED, .signal = signal});
}

// Whether the thread is still in the handler, or has returned from it to the packet that failed.
static bool stands_at_caught_fault(const Machine *machine, const Cpu *cpu, const CaughtFault *fault) {
    enum { MAX_HANDLER_FRAMES = 100 };
    Frame frame = frame_innermost(cpu, cpu->reg[REG_PC]);
    for (int depth = 0; depth < MAX_HANDLER_FRAMES; depth++) {
        if (!frame.calling && frame.pc == fault->reg[REG_PC] && frame.reg[REG_SP] == fault->reg[REG_SP]) return true;
        if (!frame_unwind(machine, cpu, &frame)) break;
    }
    return false;
}

// Test frameworks catch a fault to name the case, and then raise its signal again. The fault is what killed them.
static bool halt_at_caught_fault(Machine *machine, int signal) {
    CaughtFault *fault = &process_of(machine)->caught;
    Thread *thread = fault->signal == signal ? thread_with_id(machine, fault->thread) : NULL;
    if (!thread || !stands_at_caught_fault(machine, &thread->cpu, fault)) return false;
    thread->cpu.event = fault->event;
    memcpy(thread->cpu.reg, fault->reg, sizeof fault->reg);
    thread->waiting = false;
    machine_select(machine, thread);
    machine_halt(machine, (MachineHalt){.kind = HALT_FAULT,
                                        .signal = signal,
                                        .stop = fault->stop,
                                        .packets_since = machine->state.counters.packets - fault->packet});
    return true;
}

static void act(Machine *machine, Thread *thread, const SignalInfo *info) {
    const Process *process = process_of(machine);
    if (signal_is_ignored(process, info->number)) return;
    if (process->actions[info->number].handler != HANDLER_DEFAULT) {
        if (run_handler(machine, thread, info)) return;
        machine_notice(machine, "thread %u has no stack on which to handle signal %d", thread->number, info->number);
        kill_process(machine, thread, SIGSEGV);
    } else if (stops_by_default(info->number)) {
        host_call(machine->host, SYS_kill, arg_number(process_id_to_host(machine, process->id)), arg_number(SIGSTOP));
    } else {
        strace_signal(machine, thread, info);
        if (!halt_at_caught_fault(machine, info->number)) kill_process(machine, thread, info->number);
    }
}

void signals_deliver(Machine *machine) {
    for (unsigned i = 0; process_of(machine)->pending_count && i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        const Task *task = task_of(thread);
        while (!machine_halted(machine)) {
            if (thread->waiting &&
                (signal_interrupting(machine, thread) || signals_pending(machine, thread) & task->wait.signals))
                call_attempt(machine, thread);
            SignalInfo info;
            if (!signal_take(machine, thread, ~task->blocked, &info)) break;
            act(machine, thread, &info);
        }
    }
}

static int float_trap_code(uint32_t raised) {
    if (raised & USR_FLOAT_INVALID) return FPE_FLTINV;
    if (raised & USR_FLOAT_DIVIDE_BY_ZERO) return FPE_FLTDIV;
    if (raised & USR_FLOAT_OVERFLOW) return FPE_FLTOVF;
    return raised & USR_FLOAT_UNDERFLOW ? FPE_FLTUND : FPE_FLTRES;
}

static SignalInfo describe_stop(const Cpu *cpu, CpuStop stop) {
    const Event *event = &cpu->event;
    SignalInfo info = {.number = signal_for_stop(stop, event), .field = {event->packet}};
    switch (info.number) {
    case SIGSEGV:
        info.code = memory_is_mapped(cpu->memory, event->address) ? SEGV_ACCERR : SEGV_MAPERR;
        info.field[0] = event->address;
        break;
    case SIGBUS:
        info.code = event->cause == CAUSE_HOST_MEMORY ? BUS_ADRERR : BUS_ADRALN;
        info.field[0] = event->address;
        break;
    case SIGILL:
        info.code = event->cause == CAUSE_NEEDS_GUEST || event->cause == CAUSE_NEEDS_MONITOR ? ILL_PRVOPC : ILL_ILLOPC;
        if (stop == STOP_TRAP1) info.code = ILL_ILLTRP;
        break;
    case SIGFPE: info.code = float_trap_code(event->number); break;
    default: info.code = TRAP_BRKPT;
    }
    return info;
}

void signal_for_fault(Machine *machine, Thread *thread, CpuStop stop) {
    SignalInfo info = describe_stop(&thread->cpu, stop);
    bool handled = process_of(machine)->actions[info.number].handler > HANDLER_IGNORE &&
                   !(task_of(thread)->blocked & signal_bit(info.number));
    CaughtFault *caught = &process_of(machine)->caught;
    *caught = (CaughtFault){task_of(thread)->id, info.number, stop, thread->cpu.event,
                            .packet = machine->state.counters.packets};
    memcpy(caught->reg, thread->cpu.reg, sizeof caught->reg);
    if (!handled || !run_handler(machine, thread, &info))
        machine_halt(machine, (MachineHalt){.kind = HALT_FAULT, .signal = info.number, .stop = stop});
}
