#include "sim/linux/guest_time.h"

#include <time.h>

int guest_read_time_fields(Call *call, uint32_t address, int64_t *seconds, int64_t *nanoseconds) {
    int32_t words[4];
    int error = guest_read(call, address, words, call_time_bytes(call));
    if (error) return error;
    bool wide = call_time_bytes(call) == sizeof words;
    *seconds = wide ? words[1] * (1LL << 32) + (uint32_t)words[0] : words[0];
    *nanoseconds = words[wide ? 2 : 1]; // the word after a wide one is padding
    return 0;
}

int64_t time_sum(int64_t a, int64_t b) { return b > 0 && a >= NEVER - b ? NEVER - 1 : a + b; }

int guest_read_time(Call *call, uint32_t address, int64_t *time) {
    int64_t seconds, nanoseconds;
    int error = guest_read_time_fields(call, address, &seconds, &nanoseconds);
    if (error) return error;
    if (seconds < 0 || nanoseconds < 0 || nanoseconds >= NANOSECONDS) return -EINVAL;
    *time = seconds < NEVER / NANOSECONDS ? seconds * NANOSECONDS + nanoseconds : NEVER - 1;
    return 0;
}

int guest_write_time(Call *call, uint32_t address, int64_t time) {
    int64_t wide[2] = {time / NANOSECONDS, time % NANOSECONDS};
    int32_t narrow[2] = {(int32_t)wide[0], (int32_t)wide[1]};
    return call_time_bytes(call) == sizeof wide ? guest_write(call, address, wide, sizeof wide)
                                                : guest_write(call, address, narrow, sizeof narrow);
}

int clock_for_id(int id) {
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI: return CLOCK_KIND_CALENDAR;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM: return CLOCK_KIND_STEADY;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID: return CLOCK_KIND_BUSY;
    default: return id < 0 && (id & 3) == 2 ? CLOCK_KIND_BUSY : -EINVAL; // what clock_getcpuclockid makes
    }
}

int call_set_deadline(Call *call, uint32_t address, int clock) {
    if (call->again || !address) return 0;
    int64_t time;
    int error = guest_read_time(call, address, &time);
    if (error) return error;
    if (clock == CLOCK_KIND_CALENDAR) time -= machine_time(call->machine, CLOCK_KIND_CALENDAR);
    if (clock != CLOCK_KIND_STEADY) time = time_sum(machine_time(call->machine, CLOCK_KIND_STEADY), time);
    call->task->wait.deadline = time;
    return 0;
}

int64_t call_time_left(Call *call) {
    int64_t deadline = call->task->wait.deadline;
    if (deadline == NEVER) return NEVER;
    int64_t now = machine_time(call->machine, CLOCK_KIND_STEADY);
    return deadline > now ? deadline - now : 0;
}
