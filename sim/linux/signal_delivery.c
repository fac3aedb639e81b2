#include "sim/linux/signal_delivery.h"

#include "sim/linux/dispatch.h"
#include "sim/linux/signal_frame.h"
#include "sim/linux/signals.h"
#include "sim/linux/strace.h"
#include "sim/linux/syscalls.h"
#include "sim/core/backtrace.h"
#include "sim/core/symbolizer.h"

#include <signal.h>

static bool run_handler(Machine *machine, Thread *thread, const SignalInfo *info) {
    SignalAction *action = &actions_of(process_of(machine), task_of(thread))[info->number];
    Task *task = task_of(thread);
    strace_signal(machine, thread, info);
    if (!signal_frame_push(machine, thread, info, action)) return false;
    set_blocked_signals(task,
                        task->blocked | action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(info->number)));
    if (action->flags & SA_RESETHAND) action->handler = HANDLER_DEFAULT;
    return true;
}

static void kill_process(Machine *machine, Thread *thread, int signal) {
    if (task_of(thread)->vm_child) {
        end_vm_child(machine, task_of(thread)->vm_child, CLD_KILLED, signal);
        return;
    }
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
    const SignalAction *actions = actions_of(process_of(machine), task_of(thread));
    if (signal_is_ignored(actions, info->number)) return;
    if (actions[info->number].handler != HANDLER_DEFAULT) {
        if (run_handler(machine, thread, info)) return;
        machine_notice(machine, "thread %u has no stack on which to handle signal %d", thread->number, info->number);
        kill_process(machine, thread, SIGSEGV);
    } else if (signal_bit(info->number) & STOPPING_SIGNALS) {
        if (task_of(thread)->vm_child)
            machine_notice(machine, "a process that shares its parent's memory cannot be stopped; it runs on");
        else
            host_call(machine->host, HOST_STOP, arg_number(info->number));
    } else {
        strace_signal(machine, thread, info);
        if (task_of(thread)->vm_child || !halt_at_caught_fault(machine, info->number))
            kill_process(machine, thread, info->number);
    }
}

// False if some threads have ended, and it has to start again.
static bool deliver_to_each(Machine *machine) {
    for (unsigned i = 0; process_of(machine)->pending_count && i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        const Task *task = task_of(thread);
        while (!machine_halted(machine)) {
            if (thread->waiting &&
                (signal_interrupting(machine, thread) || signals_pending(machine, thread) & task->wait.signals))
                call_attempt(machine, thread);
            SignalInfo info;
            if (!signal_take(machine, thread, ~task->blocked, &info)) break;
            unsigned count = machine->state.thread_count;
            act(machine, thread, &info);
            if (machine->state.thread_count != count) return false;
        }
    }
    return true;
}

void signals_deliver(Machine *machine) {
    while (!deliver_to_each(machine)) continue;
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
    bool handled = actions_of(process_of(machine), task_of(thread))[info.number].handler > HANDLER_IGNORE &&
                   !(task_of(thread)->blocked & signal_bit(info.number));
    CaughtFault *caught = &process_of(machine)->caught;
    *caught = (CaughtFault){task_of(thread)->id, info.number, stop, thread->cpu.event,
                            .packet = machine->state.counters.packets};
    memcpy(caught->reg, thread->cpu.reg, sizeof caught->reg);
    if (handled && run_handler(machine, thread, &info)) return;
    if (!task_of(thread)->vm_child) {
        machine_halt(machine, (MachineHalt){.kind = HALT_FAULT, .signal = info.number, .stop = stop});
        return;
    }
    machine_notice(machine, "a process that shared its parent's memory died of SIG%s at %s", sigabbrev_np(info.number),
                   place_code(machine, caught->event.packet).text);
    kill_process(machine, thread, info.number);
}
