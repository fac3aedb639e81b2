#include "sim/core/clock.h"

#include <sys/param.h>
#include <time.h>

static const int64_t YEAR_2000 = 946684800LL * NANOSECONDS;

void clock_show(const Machine *machine, Thread *thread) {
    thread->cpu.packets_of_others = machine->state.counters.packets - thread->cpu.counters.packets;
    thread->cpu.idle_time = machine->state.clock.idle_time;
    thread->cpu.megahertz = machine->cycle_model ? machine->cycle_model->megahertz : 0;
    thread->cpu.cycles_of_machine = machine->state.clock.cycles;
}

void clock_follow(Machine *machine, const Thread *thread) {
    ClockState *clock = &machine->state.clock;
    if (thread->cpu.cycles > clock->cycles) clock->cycles = thread->cpu.cycles;
    if (clock->look_at && machine->state.counters.packets >= clock->look_at) clock_limit_turn(machine);
}

void clock_advance_to(Machine *machine, uint64_t time) {
    if (time > clock_now(machine)) machine->state.clock.idle_time += time - clock_now(machine);
}

void clock_schedule(Machine *machine, ClockEvent event, uint64_t time) {
    uint64_t *due = &machine->state.clock.events[event];
    if (!*due || time < *due) *due = time ?: 1;
    clock_limit_turn(machine);
}

void clock_reschedule(Machine *machine, ClockEvent event, uint64_t time) {
    machine->state.clock.events[event] = time;
    // Steps must not depend on where this run began, so they are planned once it has been counted.
    if (machine->cycle_model)
        machine->state.clock.look_at = machine->state.counters.packets + 1;
    else
        clock_limit_turn(machine);
}

bool clock_skip_to_event(Machine *machine) {
    const uint64_t *events = machine->state.clock.events;
    uint64_t next = 0;
    for (unsigned event = 0; event < CLOCK_EVENT_COUNT; event++)
        if (events[event] && (!next || events[event] < next)) next = events[event];
    clock_advance_to(machine, next);
    return next;
}

void clock_drop_past_events(Machine *machine) {
    uint64_t *events = machine->state.clock.events;
    for (unsigned event = 0; event < CLOCK_EVENT_COUNT; event++)
        if (events[event] <= clock_now(machine)) events[event] = 0;
}

// No one knows how many packets fit in the time that is left, so a thread gets there in steps. A long step assumes that
// its packets are slow. A short one assumes that they are a little slower than the last were.
static void approach_event(Machine *machine, uint64_t due) {
    enum { SLOW_PACKET_CYCLES = 16, SHORT_STEP = 1024, LONGEST_TIME = 1 << 30 };
    MachineState *state = &machine->state;
    ClockState *clock = &state->clock;
    uint64_t packets = state->counters.packets, now = clock_now(machine);
    if (due <= now) state->turn_end = MIN(state->turn_end, packets);
    if (due <= now) return;
    uint64_t left = MIN(due - now, LONGEST_TIME) * machine->cycle_model->megahertz / 1000;
    uint64_t recent = 1 + (clock->cycles - clock->seen_cycles) * 5 / 4 / MAX(packets - clock->seen_packets, 1);
    clock->look_at = packets + MAX(MAX(left / MAX(SLOW_PACKET_CYCLES, 2 * recent), MIN(left / recent, SHORT_STEP)), 1);
    clock->seen_packets = packets, clock->seen_cycles = clock->cycles;
}

static void limit_timed_turn(Machine *machine) {
    ClockState *clock = &machine->state.clock;
    uint64_t first = UINT64_MAX;
    for (unsigned event = 0; event < CLOCK_EVENT_COUNT; event++) first = MIN(first, clock->events[event] ?: UINT64_MAX);
    clock->look_at = 0;
    if (first != UINT64_MAX) approach_event(machine, first);
}

void clock_limit_turn(Machine *machine) {
    MachineState *state = &machine->state;
    if (machine->cycle_model) {
        limit_timed_turn(machine);
        return;
    }
    for (unsigned event = 0; event < CLOCK_EVENT_COUNT; event++) {
        uint64_t due = state->clock.events[event];
        uint64_t packet = due > state->clock.idle_time ? due - state->clock.idle_time : 0;
        if (due && packet < state->turn_end) state->turn_end = packet;
    }
}

int64_t machine_time(Machine *machine, Clock clock) {
    static const int host_clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID};
    if (!machine->options.deterministic) return host_call(machine->host, HOST_CLOCK, arg_number(host_clocks[clock]));
    uint64_t time = clock == CLOCK_KIND_BUSY ? clock_busy_time(machine) : clock_now(machine);
    return (int64_t)(time + (clock == CLOCK_KIND_CALENDAR ? YEAR_2000 : 0));
}

int64_t machine_sleep(Machine *machine, int64_t nanoseconds, bool outside) {
    bool simulated = machine->options.deterministic && nanoseconds >= 0;
    int64_t start = machine_time(machine, CLOCK_KIND_STEADY);
    int64_t result = simulated && !outside ? 0 : host_call(machine->host, HOST_SLEEP, arg_number(nanoseconds));
    machine->state.clock.idle_time +=
        simulated && result == 0 ? nanoseconds : machine_time(machine, CLOCK_KIND_STEADY) - start;
    return result;
}

// SplitMix64.
uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

int64_t machine_random(Machine *machine, void *bytes, size_t count) {
    if (!machine->options.deterministic && !machine->options.seeded)
        return host_call(machine->host, SYS_getrandom, arg_filled(bytes, (int64_t)count), arg_number((int64_t)count));
    for (size_t i = 0; i < count; i++) ((uint8_t *)bytes)[i] = (uint8_t)next_random(&machine->state.random);
    return (int64_t)count;
}
