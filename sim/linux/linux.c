#include "sim/linux/linux.h"

#include "sim/linux/address_space.h"
#include "sim/linux/call_uses.h"
#include "sim/linux/dispatch.h"
#include "sim/linux/file_pages.h"
#include "sim/linux/options.h"
#include "sim/linux/robust_lists.h"
#include "sim/linux/signal_delivery.h"
#include "sim/linux/signal_frame.h"
#include "sim/linux/stack.h"
#include "sim/linux/start.h"
#include "sim/linux/strace.h"
#include "sim/linux/syscalls.h"
#include "sim/linux/vfork.h"

#include <signal.h>

enum {
    QUANTUM = 100000,
    TRAP_COST = 500,            // in packets
    POLLING_INTERVAL = 1000000, // nanoseconds
    TRAP_SYSTEM_CALL = 1,
    TRAP_DEBUG = 0xdb,
};

static bool start(Machine *machine, Failure *failure) {
    const CoreOptions *options = &machine->options;
    Process *process = process_of(machine);
    Thread *thread = machine_add_thread(machine, NULL);
    if (!thread) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    identity_start(machine);
    stack_choose_limit(machine);
    task_of(thread)->id = process->id;
    set_blocked_signals(task_of(thread), options->blocked_signals);
    reset_signal_actions(*process->actions, options->ignored_signals);
    Image *interpreter;
    return open_interpreter(machine, machine->images[0], &interpreter, failure) &&
           start_program(machine, thread, interpreter, options->arguments, options->environment, failure);
}

// Only another process could see the difference.
static void see_to_ending(Machine *machine) {
    if (!machine_halted(machine)) return;
    bool is_final = machine->state.halt.kind >= HALT_EXITED || process_of(machine)->has_relatives;
    if (is_final && process_of(machine)->shares_memory) robust_lists_abandon(machine);
    vfork_send_memory(machine);
}

static bool is_call(const Machine *machine, uint32_t trap) {
    return trap != TRAP_DEBUG && (trap == TRAP_SYSTEM_CALL || linux_options(machine)->any_trap_calls);
}

static void handle(Machine *machine, Thread *thread, CpuStop stop) {
    Cpu *cpu = &thread->cpu;
    if (stop == STOP_FAULT && file_pages_serve_fault(machine, &cpu->event)) return;
    cpu->reg[REG_RESERVATION] = 0;
    machine_shorten_turn(machine, TRAP_COST);
    if (stop != STOP_TRAP0 || cpu->event.number == TRAP_DEBUG)
        signal_for_fault(machine, thread, stop);
    else if (is_call(machine, cpu->event.number))
        call_attempt(machine, thread);
    else
        machine_notice(machine, "ignoring trap0(#%u), as Linux does; a system call is trap0(#1)", cpu->event.number);
    machine_take_signals(machine);
    signals_deliver(machine);
    see_to_ending(machine);
}

static void receive(Machine *machine, const HostSignal *signal) {
    if (signal->number == SIGCHLD && !child_changed(machine, signal)) return;
    uint32_t sender = process_id_from_host(machine, signal->process);
    SignalInfo info = {signal->number, 0, signal->code, {sender, signal->user, signal->value}};
    signal_send(machine, &(PendingSignal){.info = info});
}

static void tick(Machine *machine) {
    take_run_lock(machine);
    timers_fire(machine);
    enforce_processor_limit(machine);
    signals_deliver(machine);
    Process *process = process_of(machine);
    unsigned count = process->has_polled_waits ? machine->state.thread_count : 0;
    process->has_polled_waits = false;
    for (unsigned i = 0; i < count && i < machine->state.thread_count && !machine_halted(machine); i++) {
        Thread *thread = machine->threads[i];
        if (thread->waiting && wait_is_polled(&task_of(thread)->wait)) call_attempt(machine, thread);
    }
    process->has_polled_waits |= machine_halted(machine); // it may be resumed
    signals_deliver(machine);
    see_to_ending(machine);
}

// Whether the program has prepared for a signal that only another process could send it.
static bool expects_outside_signal(const Process *process) {
    // Faults come from inside, and C libraries keep the first three real-time signals for themselves.
    SignalSet inside = signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGABRT) | signal_bit(SIGBUS) |
                       signal_bit(SIGFPE) | signal_bit(SIGSEGV) | signal_bit(SIGPIPE) | signal_bit(SIGSYS) |
                       signal_bit(SIGALRM) | signal_bit(32) | signal_bit(33) | signal_bit(34);
    if (!process->has_relatives) inside |= signal_bit(SIGCHLD);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (process->actions[0][signal].handler > HANDLER_IGNORE && !(inside & signal_bit(signal))) return true;
    return false;
}

static void idle(Machine *machine) {
    const Process *process = process_of(machine);
    int64_t deadline = timers_next(machine);
    bool any[WAIT_POLLING + 1] = {0};
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        const Wait *wait = &task_of(machine->threads[i])->wait;
        any[wait->kind] = true;
        if (wait->deadline < deadline) deadline = wait->deadline;
    }
    int64_t duration = any[WAIT_OUTSIDE] || expects_outside_signal(process) ? HOST_SLEEP_FOREVER : HOST_SLEEP_FOR_FILES;
    if (deadline != NEVER) {
        int64_t now = machine_time(machine, CLOCK_KIND_STEADY);
        duration = deadline > now ? deadline - now : 0;
    }
    if (any[WAIT_POLLING] && (duration < 0 || duration > POLLING_INTERVAL)) duration = POLLING_INTERVAL;
    bool outside = process->has_relatives || any[WAIT_FILE] || any[WAIT_POLLING];
    if (machine_sleep(machine, duration, outside) == -EDEADLK)
        machine_halt(machine, (MachineHalt){.kind = HALT_DEADLOCK});
}

static void describe_wait(Machine *machine, Thread *thread, FILE *out) {
    Call call = call_of(machine, thread);
    strace_print_call(&call, CALL_BLOCKED, out);
}

static const void *auxiliary_vector(const Machine *machine, size_t *size) {
    *size = sizeof process_of(machine)->auxiliary;
    return process_of(machine)->auxiliary;
}

static bool list_uses(Machine *machine, Thread *thread, uint32_t trap, CallUseVisitor *visit, void *context) {
    return !is_call(machine, trap) || call_list_uses(machine, thread, visit, context);
}

static uint32_t map(Machine *machine, uint64_t size) {
    uint32_t address = find_free_range(machine, size);
    if (!address || !limits_allow_pages(machine, address, size, ACCESS_READ | ACCESS_WRITE, 0) ||
        !machine_allows_memory(machine, size))
        return 0;
    map_pages(machine, address, size, ACCESS_READ | ACCESS_WRITE, 0);
    return address;
}

const Os linux_os = {
    .state_bytes = sizeof(Process),
    .thread_bytes = sizeof(Task),
    .quantum = QUANTUM,
    .start = start,
    .handle = handle,
    .receive = receive,
    .tick = tick,
    .idle = idle,
    .describe_wait = describe_wait,
    .unwind = signal_frame_unwind,
    .auxiliary_vector = auxiliary_vector,
    .list_uses = list_uses,
    .map = map,
    .unmap = unmap_pages,
};
