// Threads take turns in a fixed order. Turns end at packet numbers, never at times, so that runs repeat.
#include "sim/os.h"

#include "sim/core/stepping.h"
#include "sim/core/vector_length.h"
#include "exec/cpu/system.h"
#include "exec/memory/budget.h"
#include "exec/memory/debug_filter.h"
#include "exec/profile/profile.h"

#include <stdlib.h>
#include <string.h>

enum { LONE_QUANTUM = 1000000 }; // a few milliseconds, which is as long as a timer or a signal has to wait

Thread *machine_add_thread(Machine *machine, const Cpu *model) {
    MachineState *state = &machine->state;
    size_t bytes = sizeof(Thread) + machine->os->thread_bytes;
    void *storage;
    if (posix_memalign(&storage, _Alignof(Thread), bytes) != 0) return NULL;
    Thread *thread = memset(storage, 0, bytes);
    thread->number = state->threads_created++;
    if (model) thread->cpu = *model;
    thread->cpu.counters = (Counters){0};
    machine->threads[state->thread_count++] = thread;
    uint64_t turn_end = state->counters.packets + machine->os->quantum;
    if (turn_end < state->turn_end) state->turn_end = turn_end;
    return thread;
}

static unsigned index_of(const Machine *machine, const Thread *thread) {
    unsigned index = 0;
    while (machine->threads[index] != thread) index++;
    return index;
}

void machine_remove_thread(Machine *machine, Thread *thread) {
    MachineState *state = &machine->state;
    unsigned index = index_of(machine, thread);
    free(thread);
    state->thread_count--;
    memmove(&machine->threads[index], &machine->threads[index + 1], (state->thread_count - index) * sizeof(Thread *));
    if (state->current > index) state->current--;
    if (state->current == state->thread_count) state->current = 0;
}

static void switch_to(Machine *machine, unsigned index) {
    // Stores do not look for other threads' reservations, so none may last through another thread's turn.
    if (index != machine->state.current) machine_thread(machine)->cpu.reg[REG_RESERVATION] = 0;
    machine->state.current = index;
}

void machine_select(Machine *machine, const Thread *thread) { switch_to(machine, index_of(machine, thread)); }

void machine_shorten_turn(Machine *machine, uint64_t packets) {
    MachineState *state = &machine->state;
    state->turn_end = state->turn_end > packets ? state->turn_end - packets : 0;
}

void machine_yield(Machine *machine) {
    const MachineState *state = &machine->state;
    for (unsigned step = 1; step < state->thread_count; step++) {
        unsigned index = (state->current + step) % state->thread_count;
        if (machine->threads[index]->waiting) continue;
        switch_to(machine, index);
        return;
    }
}

void machine_take_signals(Machine *machine) {
    HostSignal signal;
    while (!machine_halted(machine) &&
           host_call(machine->host, HOST_TAKE_SIGNAL, arg_filled(&signal, sizeof signal)) > 0)
        machine->os->receive(machine, &signal);
}

static void next_turn(Machine *machine) {
    MachineState *state = &machine->state;
    host_forget_watches(machine->host);    // the tick renews those that still matter
    memory_take_shortage(machine->memory); // a debugger's is not the guest's
    machine_take_signals(machine);
    if (!machine_halted(machine)) machine->os->tick(machine);
    if (!machine_check_memory(machine) || machine_halted(machine)) return;
    machine_yield(machine);
    state->turn_end = state->counters.packets + (state->thread_count > 1 ? machine->os->quantum : LONE_QUANTUM);
    if (machine_thread(machine)->waiting) machine->os->idle(machine);
}

static bool needs_vector_length(const Machine *machine, const Cpu *cpu, CpuStop stop) {
    return stop == STOP_FAULT && cpu->event.cause == CAUSE_HVX_DISABLED && !machine->state.vector_bytes &&
           (!cpu->system || system_thread(cpu)->reg[SREG_SSR] >> SSR_XE_SHIFT);
}

// Within its turn.
static void run_thread(Machine *machine, uint64_t packets, bool only_fast) {
    Thread *thread = machine_thread(machine);
    Counters before = thread->cpu.counters, *total = &machine->state.counters;
    engine_observe(machine->engine, machine->observer);
    engine_count(machine->engine, machine->profile, thread->number);
    thread->cpu.packets_of_others = total->packets - before.packets;
    if (packets > machine->state.turn_end - total->packets) packets = machine->state.turn_end - total->packets;
    memory_take_shortage(machine->memory);
    if (only_fast) engine_run_fast(machine->engine, &thread->cpu, packets);
    CpuStop stop = only_fast ? STOP_NONE : engine_run(machine->engine, &thread->cpu, packets);
    total->packets += thread->cpu.counters.packets - before.packets;
    total->instructions += thread->cpu.counters.instructions - before.instructions;
    total->hvx_instructions += thread->cpu.counters.hvx_instructions - before.hvx_instructions;
    if (stop == STOP_NONE || (stop == STOP_FAULT && !machine_check_memory(machine))) return;
    if (needs_vector_length(machine, &thread->cpu, stop)) {
        // The packet is tried again at once, so that a debugger does not stop before it twice.
        if (vector_length_settle(machine, thread)) run_thread(machine, 1, false);
        return;
    }
    machine->os->handle(machine, thread, stop);
    machine_check_memory(machine);
    if (host_timed_out(machine->host)) machine->state.turn_end = 0; // a turn of slow calls could last for hours
}

MachineHalt machine_settle(Machine *machine) {
    while (!machine_halted(machine)) {
        if (host_take_interrupt(machine->host)) return (MachineHalt){.kind = HALT_INTERRUPTED};
        if (machine_thread(machine)->waiting) machine_yield(machine);
        if (!machine_thread(machine)->waiting && machine->state.counters.packets < machine->state.turn_end) break;
        if (host_timed_out(machine->host)) return (MachineHalt){.kind = HALT_TIMEOUT};
        next_turn(machine);
    }
    return machine->state.halt;
}

void machine_attempt(Machine *machine) { run_thread(machine, 1, false); }

void machine_run_fast(Machine *machine, uint64_t packets) {
    if (!machine_thread(machine)->waiting && machine->state.counters.packets < machine->state.turn_end)
        run_thread(machine, packets, true);
}

MachineHalt machine_run(Machine *machine, uint64_t packets) {
    MachineState *state = &machine->state;
    if (state->halt.kind < HALT_EXITED) state->halt = (MachineHalt){.kind = HALT_NONE};
    uint64_t end = packets > UINT64_MAX - state->counters.packets ? UINT64_MAX : state->counters.packets + packets;
    while (state->counters.packets < end) {
        MachineHalt halt = machine_settle(machine);
        if (halt.kind != HALT_NONE) return halt;
        run_thread(machine, end - state->counters.packets, false);
    }
    return state->halt;
}
