#include "sim/core/scheduler.h"

#include "sim/core/clock.h"
#include "sim/core/memory_limit.h"
#include "sim/core/os_ops.h"
#include "sim/core/reservations.h"
#include "exec/memory/budget.h"

#include <stdlib.h>
#include <string.h>

enum { LONE_QUANTUM = 1000000 }; // a few milliseconds, which is as long as a timer or a signal has to wait

// It depends on nothing that a snapshot would have to keep.
static uint64_t schedule_draw(const Machine *machine) {
    uint64_t seed = machine->options.schedule_seed, place = next_random(&seed) + machine->state.counters.packets;
    return next_random(&place);
}

// With a seed, each power of two is as likely as the next, since a race may need a very short turn or a long one.
static uint64_t turn_length(const Machine *machine) {
    uint64_t quantum = machine->os->quantum;
    if (!machine->options.schedule_seed) return quantum;
    uint64_t draw = schedule_draw(machine);
    return 1 + (draw >> 32) % ((quantum >> (draw & 15)) + 1);
}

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
    uint64_t turn_end = state->counters.packets + turn_length(machine);
    if (turn_end < state->turn_end) state->turn_end = turn_end;
    return thread;
}

static unsigned index_of(const Machine *machine, const Thread *thread) {
    unsigned index = machine_thread(machine) == thread ? machine->state.current : 0;
    while (machine->threads[index] != thread) index++;
    return index;
}

void machine_remove_thread(Machine *machine, Thread *thread) {
    MachineState *state = &machine->state;
    unsigned index = index_of(machine, thread);
    reservation_unwatch(machine, thread);
    free(thread);
    state->thread_count--;
    memmove(&machine->threads[index], &machine->threads[index + 1], (state->thread_count - index) * sizeof(Thread *));
    if (state->current > index) state->current--;
    if (state->current == state->thread_count) state->current = 0;
}

void machine_select(Machine *machine, const Thread *thread) { machine->state.current = index_of(machine, thread); }

void machine_shorten_turn(Machine *machine, uint64_t packets) {
    MachineState *state = &machine->state;
    state->turn_end = state->turn_end > packets ? state->turn_end - packets : 0;
}

void machine_yield(Machine *machine) {
    MachineState *state = &machine->state;
    for (unsigned step = 1; step < state->thread_count; step++) {
        unsigned index = (state->current + step) % state->thread_count;
        if (machine->threads[index]->waiting) continue;
        state->current = index;
        return;
    }
}

// Timed threads run side by side, so none should get far ahead.
static void choose_thread_behind(Machine *machine) {
    MachineState *state = &machine->state;
    for (unsigned step = 1, first = state->current; step < state->thread_count; step++) {
        unsigned index = (first + step) % state->thread_count;
        const Thread *thread = machine->threads[index];
        if (!thread->waiting && thread->cpu.cycles < machine_thread(machine)->cpu.cycles) state->current = index;
    }
}

void machine_wake(Machine *machine, Thread *thread) {
    const Thread *waker = machine_thread(machine);
    uint64_t now = waker->waiting ? machine->state.clock.cycles : waker->cpu.cycles;
    if (thread->waiting && now > thread->cpu.cycles) thread->cpu.cycles = now;
    thread->waiting = false;
}

void machine_take_signals(Machine *machine) {
    HostSignal signal;
    while (!machine_halted(machine) &&
           host_call(machine->host, HOST_TAKE_SIGNAL, arg_filled(&signal, sizeof signal)) > 0)
        machine->os->receive(machine, &signal);
}

void machine_next_turn(Machine *machine) {
    MachineState *state = &machine->state;
    host_forget_watches(machine->host);    // the tick renews those that still matter
    memory_take_shortage(machine->memory); // a debugger's is not the guest's
    machine_take_signals(machine);
    clock_drop_past_events(machine);
    if (!machine_halted(machine)) machine->os->tick(machine);
    if (!machine_check_memory(machine) || machine_halted(machine)) return;
    machine_yield(machine);
    if (machine->cycle_model) choose_thread_behind(machine);
    if (machine->options.schedule_seed)
        for (unsigned skips = schedule_draw(machine) >> 4 & 3; skips; skips--) machine_yield(machine);
    state->turn_end = state->counters.packets + (state->thread_count > 1 ? turn_length(machine) : LONE_QUANTUM);
    if (machine_thread(machine)->waiting) machine->os->idle(machine);
    clock_limit_turn(machine);
}

void machine_release_threads(Machine *machine) {
    for (unsigned i = 0; i < machine->state.thread_count; i++) free(machine->threads[i]);
}
