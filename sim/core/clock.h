// The machine's one clock with its queue of events, and time and randomness as the guest's calls see them.
#pragma once

#include "sim/core/cycle_model.h"
#include "base/host_clock.h"

// In nanoseconds. Each packet of any thread takes one, unless a timing model says how long it takes.
static inline uint64_t clock_busy_time(const Machine *machine) {
    const CycleModel *model = machine->cycle_model;
    return model ? cycles_to_time(machine->state.clock.cycles, model->megahertz) : machine->state.counters.packets;
}

// Since the run began. Waiting takes as long as it lasts.
static inline uint64_t clock_now(const Machine *machine) {
    return clock_busy_time(machine) + machine->state.clock.idle_time;
}

// What the cycle counters of the core have counted.
static inline uint64_t clock_cycles(const Machine *machine) {
    return machine->cycle_model ? machine->state.clock.cycles : CYCLES_PER_PACKET * machine->state.counters.packets;
}

// After a thread has run.
void clock_follow(Machine *machine, const Thread *thread);

// Brings the thread's UTIMER and cycle counters up to date. They follow by themselves while it runs.
void clock_show(const Machine *machine, Thread *thread);

// For a wait that has lasted until then by the host's time.
void clock_advance_to(Machine *machine, uint64_t time);

// Makes a turn end at that time, so that Os.tick runs, unless the event is set for an earlier one.
void clock_schedule(Machine *machine, ClockEvent event, uint64_t time);

// The same in place of any time that the event had, even from a packet that ends a run. 0 cancels it.
void clock_reschedule(Machine *machine, ClockEvent event, uint64_t time);

// Makes the time that of the next event. False if there is none.
bool clock_skip_to_event(Machine *machine);

// For the scheduler.
void clock_drop_past_events(Machine *machine);
void clock_limit_turn(Machine *machine);

typedef enum Clock {
    CLOCK_KIND_CALENDAR, // since 1970
    CLOCK_KIND_STEADY,
    CLOCK_KIND_BUSY, // spent running
} Clock;

// In nanoseconds. It is the host's, but a deterministic run reads the machine's clock, from the year 2000 on.
int64_t machine_time(Machine *machine, Clock clock);

// Sleeps as HOST_SLEEP does. A deterministic run skips the time instead, unless something `outside` may end the wait.
int64_t machine_sleep(Machine *machine, int64_t nanoseconds, bool outside);

// Gives the count, or -errno.
int64_t machine_random(Machine *machine, void *bytes, size_t count);

// Advances a seeded sequence, and gives its next number.
uint64_t next_random(uint64_t *state);
