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

void schedule_after(Machine *machine, ClockEvent event, int64_t nanoseconds) {
    enum { TIMER_SLACK = 50000 }; // Linux's. With none, a fast timer would leave no time for the program.
    clock_schedule(machine, event, clock_now(machine) + (nanoseconds > TIMER_SLACK ? nanoseconds : TIMER_SLACK));
}

void call_wait_at_most(Call *call, int64_t nanoseconds) {
    call->task->wait.deadline = time_sum(machine_time(call->machine, CLOCK_KIND_STEADY), nanoseconds);
    call->task->wait.due = clock_now(call->machine) + (nanoseconds > 0 ? nanoseconds : 0);
}

int call_set_deadline(Call *call, uint32_t address, int clock) {
    if (call->again || !address) return 0;
    int64_t time;
    int error = guest_read_time(call, address, &time);
    if (!error) call_wait_at_most(call, clock == DURATION ? time : time - machine_time(call->machine, clock));
    return error;
}

// Other threads may have run all through the wait, more slowly than the machine's clock supposes.
int64_t call_time_left(Call *call) {
    const Wait *wait = &call->task->wait;
    if (wait->deadline == NEVER) return NEVER;
    int64_t now = machine_time(call->machine, CLOCK_KIND_STEADY);
    int64_t left = wait->deadline > now ? wait->deadline - now : 0;
    if (left)
        schedule_after(call->machine, CLOCK_EVENT_TIMEOUT, left);
    else
        clock_advance_to(call->machine, wait->due);
    return left;
}
