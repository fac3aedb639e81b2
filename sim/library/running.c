// Running a machine, calling its functions, and seeing its traps before its operating system does.
#include "sim/library/private.h"

#include "sim/library/guards.h"
#include "sim/core/clock.h"
#include "sim/core/report.h"
#include "sim/core/stepping.h"
#include "base/host_clock.h"

#include <signal.h>
#include <stdlib.h>

// No packet can be at a misaligned address, so a return to it always comes to Os.handle.
#define RETURN_ADDRESS 0xfffffff2U

enum { ARGUMENT_REGISTERS = 6, STACK_ALIGNMENT = 8, SIGNAL_STATUS = 128, POLL_NANOSECONDS = 20000000 };

static hexsim_machine *owner_of(const Machine *inner) {
    return (hexsim_machine *)((char *)inner->os - offsetof(hexsim_machine, os));
}

// A guest's write may raise signals whose default is to end the host program. The guest gets the write's error.
static sigset_t hold_write_signals(void) {
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    if (sigismember(&before, SIGPIPE)) sigdelset(&held, SIGPIPE);
    if (sigismember(&before, SIGXFSZ)) sigdelset(&held, SIGXFSZ);
    return held;
}

static void discard_signals(const sigset_t *held) {
    while (sigtimedwait(held, NULL, &(struct timespec){0}) > 0) continue;
    pthread_sigmask(SIG_UNBLOCK, held, NULL);
}

static bool has_returned(const hexsim_machine *machine, const Thread *thread) {
    return machine->calling && thread->number == machine->caller && thread->cpu.reg[REG_PC] == RETURN_ADDRESS;
}

static hexsim_trap_action offer_trap(hexsim_machine *machine, const Cpu *cpu, CpuStop stop) {
    if (!machine->trap_hook || (stop != STOP_TRAP0 && stop != STOP_TRAP1 && stop != STOP_BREAKPOINT))
        return HEXSIM_TRAP_PASS;
    hexsim_trap kind = stop == STOP_TRAP0 ? HEXSIM_TRAP0 : stop == STOP_TRAP1 ? HEXSIM_TRAP1 : HEXSIM_TRAP_BRKPT;
    machine->phase = PHASE_IN_HOOK;
    hexsim_trap_action action = machine->trap_hook(machine->trap_context, machine, kind, cpu->event.number);
    machine->phase = PHASE_RUNNING;
    return action;
}

static void handle(Machine *inner, Thread *thread, CpuStop stop) {
    hexsim_machine *machine = owner_of(inner);
    hexsim_trap_action action =
        has_returned(machine, thread) ? HEXSIM_TRAP_STOP : offer_trap(machine, &thread->cpu, stop);
    if (action == HEXSIM_TRAP_STOP) machine_halt(inner, (MachineHalt){.kind = HALT_INTERRUPTED});
    if (action != HEXSIM_TRAP_PASS) return;
    if (stop == STOP_FAULT && has_hit_guard(machine, &thread->cpu)) { // the guest's own handlers know nothing of guards
        machine_halt(inner, (MachineHalt){.kind = HALT_FAULT, .signal = SIGSEGV, .stop = stop});
        return;
    }
    if (stop != STOP_TRAP0) {
        machine->real_os->handle(inner, thread, stop);
        return;
    }
    sigset_t held = hold_write_signals();
    machine->real_os->handle(inner, thread, stop);
    discard_signals(&held);
}

static bool poll_says_stop(hexsim_machine *machine) {
    if (!machine->poll_hook) return false;
    int64_t now = host_nanoseconds(CLOCK_MONOTONIC);
    if (now < machine->next_poll && !machine_thread(machine->inner)->waiting) return false;
    machine->next_poll = now + POLL_NANOSECONDS;
    return machine->poll_hook(machine->poll_context);
}

// It retries the writes that had to wait.
static void tick(Machine *inner) {
    if (poll_says_stop(owner_of(inner))) {
        machine_halt(inner, (MachineHalt){.kind = HALT_INTERRUPTED});
        return;
    }
    if (owner_of(inner)->events.count) run_timed_events(owner_of(inner));
    sigset_t held = hold_write_signals();
    owner_of(inner)->real_os->tick(inner);
    discard_signals(&held);
}

void intercept_os(hexsim_machine *machine) {
    machine->real_os = machine->inner->os;
    machine->os = *machine->real_os;
    machine->os.handle = handle;
    machine->os.tick = tick;
    machine->inner->os = &machine->os;
}

void hexsim_hook_traps(hexsim_machine *machine, hexsim_trap_hook *hook, void *context) {
    machine->trap_hook = hook;
    machine->trap_context = context;
}

void hexsim_hook_poll(hexsim_machine *machine, hexsim_poll_hook *hook, void *context) {
    machine->poll_hook = hook;
    machine->poll_context = context;
}

static MachineHalt advance(hexsim_machine *machine, uint64_t packets) {
    machine->phase = PHASE_RUNNING;
    MachineHalt halt = machine_run(machine->inner, packets);
    machine->phase = PHASE_IDLE;
    return halt;
}

static hexsim_status explain_halt(hexsim_machine *machine, MachineHalt halt) {
    static const hexsim_status statuses[] = {
        [HALT_NONE] = HEXSIM_LIMIT,    [HALT_INTERRUPTED] = HEXSIM_INTERRUPTED, [HALT_TIMEOUT] = HEXSIM_LIMIT,
        [HALT_FAULT] = HEXSIM_FAULTED, [HALT_DEADLOCK] = HEXSIM_DEADLOCKED,     [HALT_KILLED] = HEXSIM_KILLED,
        [HALT_FAILED] = HEXSIM_FAILED};
    if (halt.kind == HALT_EXITED)
        return explain(machine, HEXSIM_EXITED, "the program has exited with status %d", halt.status);
    if (halt.kind == HALT_FAULT) {
        machine->has_faulted = true;
        machine->fault = current_cpu(machine)->event;
    }
    char *report = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&report, &size);
    if (out) {
        report_halt(machine->inner, halt, out);
        fclose(out);
    }
    set_message(machine, "%.*s", size ? (int)size - 1 : 0, report ?: "");
    free(report);
    if (halt.kind == HALT_FAULT && has_hit_guard(machine, current_cpu(machine))) explain_guard(machine);
    return statuses[halt.kind];
}

hexsim_status hexsim_run(hexsim_machine *machine, uint64_t packets) {
    OR_RETURN(require(machine, PHASE_IDLE));
    if (machine->is_shared_object && current_cpu(machine)->reg[REG_PC] == machine->inner->images[0]->bias)
        return explain(machine, HEXSIM_ERROR_STATE, "%s is a shared object with no entry point: call its functions",
                       machine->options.core.program);
    MachineHalt halt = advance(machine, packets);
    return halt.kind == HALT_NONE ? HEXSIM_OK : explain_halt(machine, halt);
}

hexsim_status hexsim_step(hexsim_machine *machine) { return hexsim_run(machine, 1); }

hexsim_status hexsim_run_to(hexsim_machine *machine, const char *symbol, uint64_t max_packets) {
    uint32_t address;
    OR_RETURN(require(machine, PHASE_IDLE));
    OR_RETURN(hexsim_find_symbol(machine, symbol, &address, NULL));
    OR_RETURN(hexsim_run(machine, 0)); // it may have ended there
    for (; current_cpu(machine)->reg[REG_PC] != address; max_packets--) {
        if (!max_packets) return explain_halt(machine, (MachineHalt){.kind = HALT_NONE});
        OR_RETURN(hexsim_step(machine));
    }
    return HEXSIM_OK;
}

static hexsim_status enter_function(hexsim_machine *machine, uint32_t function, const uint32_t *arguments,
                                    size_t count) {
    uint32_t *reg = current_cpu(machine)->reg;
    size_t stacked = count > ARGUMENT_REGISTERS ? count - ARGUMENT_REGISTERS : 0;
    if (!reg[REG_SP])
        return explain(machine, HEXSIM_ERROR_STATE, "the program has no stack yet: run it to \"main\" first");
    if (stacked > reg[REG_SP] / sizeof *arguments)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "%zu arguments do not fit on the stack", count);
    uint32_t stack = (reg[REG_SP] - stacked * sizeof *arguments) & -STACK_ALIGNMENT;
    if (stacked)
        OR_RETURN(hexsim_write_memory(machine, stack, arguments + ARGUMENT_REGISTERS, stacked * sizeof *arguments));
    for (size_t i = 0; i < count - stacked; i++) reg[REG_R0 + i] = arguments[i];
    memset(current_cpu(machine)->shadow.undefined, 0, REG_C0 * sizeof(uint32_t));
    reg[REG_SP] = stack;
    reg[REG_LR] = RETURN_ADDRESS;
    reg[REG_PC] = function;
    reg[REG_LPCFG] = 0; // the thread may be in a pipelined loop
    return HEXSIM_OK;
}

static void restore_caller(hexsim_machine *machine, Thread *caller, const Thread *saved) {
    if (caller->waiting) { // the wait is abandoned with the call
        memcpy(caller->os, saved->os, machine->os.thread_bytes);
        caller->waiting = false;
    }
    uint32_t thread_pointer = caller->cpu.reg[REG_UGP];
    memcpy(caller->cpu.reg, saved->cpu.reg, sizeof saved->cpu.reg);
    // A shared object's C library sets it once, in a constructor.
    if (machine->is_shared_object && !saved->cpu.reg[REG_UGP]) caller->cpu.reg[REG_UGP] = thread_pointer;
    memcpy(caller->cpu.vector, saved->cpu.vector, sizeof saved->cpu.vector);
    if (machine->inner->monitor) caller->cpu.shadow = saved->cpu.shadow;
    caller->cpu.reg[REG_RESERVATION] = 0;
    machine_select(machine->inner, caller);
}

static hexsim_status finish_call(hexsim_machine *machine, const Thread *saved, uint64_t max_packets, uint64_t *result) {
    machine->calling = true;
    machine->caller = saved->number;
    MachineHalt halt = advance(machine, max_packets);
    Thread *caller = thread_numbered(machine->inner, machine->caller);
    bool returned = caller && halt.kind <= HALT_INTERRUPTED && has_returned(machine, caller);
    machine->calling = false;
    if (returned && result) *result = (uint64_t)caller->cpu.reg[REG_R0 + 1] << 32 | caller->cpu.reg[REG_R0];
    if (returned) memcpy(machine->vector_result, caller->cpu.vector, sizeof machine->vector_result);
    if (returned && machine->inner->monitor) keep_result_shadows(machine, &caller->cpu);
    hexsim_status status = returned ? HEXSIM_OK : explain_halt(machine, halt);
    if (caller) restore_caller(machine, caller, saved);
    return status;
}

hexsim_status hexsim_call_address(hexsim_machine *machine, uint32_t function, const uint32_t *arguments, size_t count,
                                  uint64_t max_packets, uint64_t *result) {
    OR_RETURN(require(machine, PHASE_IDLE));
    const Thread *thread = machine_thread(machine->inner);
    if (machine->inner->state.halt.kind >= HALT_EXITED)
        return explain(machine, HEXSIM_ERROR_STATE, "the program has ended");
    if (thread->waiting) return explain(machine, HEXSIM_ERROR_STATE, "thread %u is waiting", thread->number);
    size_t bytes = sizeof *thread + machine->os.thread_bytes;
    void *saved;
    if (posix_memalign(&saved, _Alignof(Thread), bytes) != 0)
        return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    memcpy(saved, thread, bytes);
    hexsim_status status = enter_function(machine, function, arguments, count);
    if (status == HEXSIM_OK) status = finish_call(machine, saved, max_packets, result);
    free(saved);
    for (size_t i = 0; i < count && status == HEXSIM_OK; i++) status = check_red_zones(machine, arguments[i]);
    return status;
}

hexsim_status hexsim_call(hexsim_machine *machine, const char *function, const uint32_t *arguments, size_t count,
                          uint64_t max_packets, uint64_t *result) {
    uint32_t address;
    OR_RETURN(hexsim_find_symbol(machine, function, &address, NULL));
    return hexsim_call_address(machine, address, arguments, count, max_packets, result);
}

void hexsim_interrupt(hexsim_machine *machine) {
    if (machine->inner) host_interrupt(machine->inner->host);
}

int hexsim_exit_status(const hexsim_machine *machine) {
    MachineHalt halt = machine->inner ? machine->inner->state.halt : (MachineHalt){.kind = HALT_NONE};
    if (halt.kind == HALT_KILLED || halt.kind == HALT_FAULT) return SIGNAL_STATUS + halt.signal;
    return halt.kind == HALT_EXITED ? halt.status : -1;
}

bool hexsim_last_fault(const hexsim_machine *machine, uint32_t *packet, unsigned *cause, uint32_t *address) {
    if (packet) *packet = machine->fault.packet;
    if (cause) *cause = machine->fault.cause;
    if (address) *address = machine->fault.address;
    return machine->has_faulted;
}

uint64_t hexsim_count(const hexsim_machine *machine, hexsim_counter counter) {
    if (!machine->inner) return 0;
    const Counters *counters = &machine->inner->state.counters;
    switch (counter) {
    case HEXSIM_COUNTER_PACKETS: return counters->packets;
    case HEXSIM_COUNTER_INSTRUCTIONS: return counters->instructions;
    case HEXSIM_COUNTER_HVX_INSTRUCTIONS: return counters->hvx_instructions;
    case HEXSIM_COUNTER_CYCLES: return clock_cycles(machine->inner);
    default: return 0;
    }
}
