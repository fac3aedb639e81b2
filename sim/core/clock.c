#include "sim/core/clock.h"

#include <time.h>

static const int64_t YEAR_2000 = 946684800LL * NANOSECONDS;

int64_t machine_time(Machine *machine, Clock clock) {
    static const int host_clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID};
    if (!machine->options.deterministic) return host_call(machine->host, HOST_CLOCK, arg_number(host_clocks[clock]));
    uint64_t time = machine->state.counters.packets + (clock == CLOCK_KIND_BUSY ? 0 : machine->state.idle_time);
    return (int64_t)(time + (clock == CLOCK_KIND_CALENDAR ? YEAR_2000 : 0));
}

int64_t machine_sleep(Machine *machine, int64_t nanoseconds, bool outside) {
    bool simulated = machine->options.deterministic && nanoseconds >= 0;
    int64_t result = simulated && !outside ? 0 : host_call(machine->host, HOST_SLEEP, arg_number(nanoseconds));
    if (simulated && result == 0) machine->state.idle_time += nanoseconds;
    return result;
}

// SplitMix64.
static uint64_t next_random(uint64_t *state) {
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
