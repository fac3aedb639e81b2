// Clocks and sleeping.
#include "sim/linux/syscalls.h"

#include <time.h>

int64_t sys_clock_gettime(Call *call) {
    int clock = clock_for_id(call_int(call, 0));
    TRY(clock);
    return guest_write_time(call, call->arg[1], machine_time(call->machine, clock));
}

int64_t sys_clock_getres(Call *call) {
    TRY(clock_for_id(call_int(call, 0)));
    return call->arg[1] ? guest_write_time(call, call->arg[1], 1) : 0;
}

int64_t sys_gettimeofday(Call *call) {
    int64_t now = machine_time(call->machine, CLOCK_KIND_CALENDAR);
    uint32_t time[2] = {now / NANOSECONDS, now % NANOSECONDS / 1000}, zone[2] = {0};
    if (call->arg[0]) TRY(guest_write(call, call->arg[0], time, sizeof time));
    return call->arg[1] ? guest_write(call, call->arg[1], zone, sizeof zone) : 0;
}

static int64_t sleep_for(Call *call, uint32_t request, int clock, uint32_t remainder) {
    if (!request) return -EFAULT;
    TRY(call_set_deadline(call, request, clock));
    int64_t left = call_time_left(call);
    if (left == 0) return 0;
    int64_t result = call_block(call, WAIT_THREAD, INTERRUPT_FAILS);
    if (result == -EINTR && remainder && clock == DURATION) TRY(guest_write_time(call, remainder, left));
    return result;
}

int64_t sys_nanosleep(Call *call) { return sleep_for(call, call->arg[0], DURATION, call->arg[1]); }

static int64_t sleep_while_others_run(Call *call, bool absolute) {
    int64_t *until = &call->task->wait.busy_until, now = machine_time(call->machine, CLOCK_KIND_BUSY);
    if (!call->again) {
        TRY(guest_read_time(call, call->arg[2], until));
        if (!absolute) *until = time_sum(now, *until);
    }
    if (now >= *until) return 0;
    int64_t result = call_block(call, WAIT_POLLING, INTERRUPT_FAILS);
    if (result == -EINTR && call->arg[3] && !absolute) TRY(guest_write_time(call, call->arg[3], *until - now));
    return result;
}

int64_t sys_clock_nanosleep(Call *call) {
    int clock = clock_for_id(call_int(call, 0));
    bool absolute = call->arg[1] & TIMER_ABSTIME;
    if (clock < 0 || call_int(call, 0) == CLOCK_THREAD_CPUTIME_ID) return -EINVAL;
    if (clock == CLOCK_KIND_BUSY) return sleep_while_others_run(call, absolute);
    return sleep_for(call, call->arg[2], absolute ? clock : DURATION, call->arg[3]);
}
