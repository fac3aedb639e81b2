// Interval timers and POSIX timers. They are looked at between turns, and a turn ends when one is due.
#include "sim/linux/syscalls.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>

enum { MICROSECONDS = 1000000, CODE_KERNEL = 0x80 };

static PendingSignal *find_pending(Process *process, const Timer *timer) {
    for (PendingSignal *signal = process->pending; signal < process->pending + process->pending_count; signal++)
        if (signal->info.code == SI_TIMER && signal->info.field[0] == timer->signal.info.field[0]) return signal;
    return NULL;
}

static void fire(Machine *machine, Timer *timer, int64_t now) {
    int64_t missed = timer->interval ? (now - timer->deadline) / timer->interval : 0;
    timer->deadline = timer->interval ? time_sum(timer->deadline + missed * timer->interval, timer->interval) : 0;
    PendingSignal signal = timer->signal, *pending = NULL;
    if (signal.info.code == SI_TIMER) {
        pending = find_pending(process_of(machine), timer);
        if (pending) missed += timer->overruns + 1LL;
        timer->overruns = missed < INT32_MAX ? (int32_t)missed : INT32_MAX;
        (pending ?: &signal)->info.field[1] = timer->overruns;
    }
    if (!pending && signal.info.number) signal_send(machine, &signal);
}

void timers_fire(Machine *machine) {
    Process *process = process_of(machine);
    for (Timer *timer = process->timers; timer < process->timers + MAX_TIMERS; timer++) {
        if (!timer->deadline) continue;
        int64_t now = machine_time(machine, timer->clock);
        if (now >= timer->deadline) fire(machine, timer, now);
        if (timer->deadline) schedule_after(machine, CLOCK_EVENT_TIMER, timer->deadline - now);
    }
}

int64_t timers_next(const Machine *machine) {
    const Process *process = process_of(machine);
    int64_t next = NEVER;
    for (const Timer *timer = process->timers; timer < process->timers + MAX_TIMERS; timer++)
        if (timer->deadline && timer->clock == CLOCK_KIND_STEADY && timer->deadline < next) next = timer->deadline;
    return next;
}

static int64_t time_left(Machine *machine, const Timer *timer) {
    if (!timer->deadline) return 0;
    int64_t left = timer->deadline - machine_time(machine, timer->clock);
    return left > 0 ? left : 1;
}

typedef struct TimeValue {
    int32_t seconds, microseconds;
} TimeValue;

static TimeValue to_time_value(int64_t time) {
    int64_t microseconds = (time + 999) / 1000;
    return (TimeValue){(int32_t)(microseconds / MICROSECONDS), (int32_t)(microseconds % MICROSECONDS)};
}

static int64_t from_time_value(TimeValue value) {
    if (value.seconds < 0 || value.microseconds < 0 || value.microseconds >= MICROSECONDS) return -EINVAL;
    return (int64_t)value.seconds * NANOSECONDS + value.microseconds * 1000LL;
}

static int write_interval_timer(Call *call, uint32_t address, const Timer *timer) {
    TimeValue values[2] = {to_time_value(timer->interval), to_time_value(time_left(call->machine, timer))};
    return guest_write(call, address, values, sizeof values);
}

int64_t sys_getitimer(Call *call) {
    if (call->arg[0] >= INTERVAL_TIMER_COUNT) return -EINVAL;
    return write_interval_timer(call, call->arg[1], &call->process->timers[call->arg[0]]);
}

int64_t sys_setitimer(Call *call) {
    static const int signals[] = {[ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    uint32_t which = call->arg[0];
    TimeValue values[2] = {0};
    if (call->arg[1]) TRY(guest_read(call, call->arg[1], values, sizeof values));
    int64_t interval = from_time_value(values[0]), first = from_time_value(values[1]);
    if (which >= INTERVAL_TIMER_COUNT || interval < 0 || first < 0) return -EINVAL;
    Timer *timer = &call->process->timers[which];
    if (call->arg[2]) TRY(write_interval_timer(call, call->arg[2], timer));
    *timer = (Timer){.clock = which == ITIMER_REAL ? CLOCK_KIND_STEADY : CLOCK_KIND_BUSY,
                     .signal.info = {.number = signals[which], .code = CODE_KERNEL}};
    if (first) {
        timer->deadline = machine_time(call->machine, timer->clock) + first;
        schedule_after(call->machine, CLOCK_EVENT_TIMER, first);
        timer->interval = interval;
    }
    return 0;
}

int64_t sys_timer_create(Call *call) {
    int clock = clock_for_id(call_int(call, 0));
    TRY(clock);
    Timer *first = call->process->timers + INTERVAL_TIMER_COUNT;
    int32_t id = 0;
    while (first[id].exists) {
        if (++id < MAX_TIMERS - INTERVAL_TIMER_COUNT) continue;
        machine_notice(call->machine, "the program has reached the limit of %d timers", id);
        return -EAGAIN;
    }
    struct {
        int32_t value, signal, notify, thread;
    } event = {id, SIGALRM, SIGEV_SIGNAL, 0};
    if (call->arg[1]) TRY(guest_read(call, call->arg[1], &event, sizeof event));
    if (event.notify == SIGEV_NONE)
        event.signal = 0;
    else if (event.signal < 1 || event.signal > SIGNAL_COUNT)
        return -EINVAL;
    if (event.notify == SIGEV_THREAD_ID ? !thread_with_id(call->machine, event.thread)
                                        : (uint32_t)event.notify > SIGEV_THREAD)
        return -EINVAL;
    TRY(guest_write(call, call->arg[2], &id, sizeof id));
    first[id] = (Timer){
        .exists = true,
        .calendar = clock == CLOCK_KIND_CALENDAR,
        .clock = clock == CLOCK_KIND_BUSY ? CLOCK_KIND_BUSY : CLOCK_KIND_STEADY,
        .signal = {{event.signal, 0, SI_TIMER, {id, 0, event.value}},
                   event.notify == SIGEV_THREAD_ID ? event.thread : 0},
    };
    return 0;
}

static Timer *named_timer(const Call *call) {
    if (call->arg[0] >= MAX_TIMERS - INTERVAL_TIMER_COUNT) return NULL;
    Timer *timer = &call->process->timers[INTERVAL_TIMER_COUNT + call->arg[0]];
    return timer->exists ? timer : NULL;
}

static int write_timer(Call *call, uint32_t address, const Timer *timer) {
    return guest_write_time(call, address, timer->interval)
               ?: guest_write_time(call, address + call_time_bytes(call), time_left(call->machine, timer));
}

int64_t sys_timer_gettime(Call *call) {
    const Timer *timer = named_timer(call);
    return timer ? write_timer(call, call->arg[1], timer) : -EINVAL;
}

int64_t sys_timer_settime(Call *call) {
    Timer *timer = named_timer(call);
    if (!timer || !call->arg[2]) return -EINVAL;
    int64_t interval, first;
    TRY(guest_read_time(call, call->arg[2], &interval));
    TRY(guest_read_time(call, call->arg[2] + call_time_bytes(call), &first));
    if (call->arg[3]) TRY(write_timer(call, call->arg[3], timer));
    timer->deadline = timer->interval = timer->overruns = 0;
    if (!first) return 0;
    if (call->arg[1] & TIMER_ABSTIME)
        first -= machine_time(call->machine, timer->calendar ? CLOCK_KIND_CALENDAR : timer->clock);
    timer->deadline = time_sum(machine_time(call->machine, timer->clock), first > 0 ? first : 0);
    schedule_after(call->machine, CLOCK_EVENT_TIMER, first);
    timer->interval = interval;
    return 0;
}

int64_t sys_timer_getoverrun(Call *call) {
    const Timer *timer = named_timer(call);
    return timer ? timer->overruns : -EINVAL;
}

int64_t sys_timer_delete(Call *call) {
    Timer *timer = named_timer(call);
    if (timer) *timer = (Timer){0};
    return timer ? 0 : -EINVAL;
}
