// Interrupt lines and timed events, for the host program's devices.
#include "sim/library/private.h"

#include "sim/standalone/board.h"
#include "sim/core/clock.h"
#include "base/array.h"

enum { IN_ANY_HOOK = BETWEEN_PACKETS | PHASE_IN_DEVICE, MAX_IDLE_EVENTS = 1000000 };

static const uint64_t LATEST_TIME = INT64_MAX;

static hexsim_status require_board(hexsim_machine *machine, const char *things) {
    OR_RETURN(require(machine, IN_ANY_HOOK));
    if (is_standalone(machine)) return HEXSIM_OK;
    return explain(machine, HEXSIM_ERROR_STATE, "only a standalone program has %s", things);
}

hexsim_status hexsim_set_line(hexsim_machine *machine, unsigned line, bool high) {
    OR_RETURN(require_board(machine, "interrupt lines"));
    if (line >= L2VIC_LINES)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "there is no line %u: they go from 0 to %d", line,
                       L2VIC_LINES - 1);
    l2vic_set_line(&board_of(machine->inner)->subsystem.vic, line, high);
    // The core looks at its interrupts after an access to a device, and otherwise between turns.
    if (machine->phase != PHASE_IN_DEVICE) machine_shorten_turn(machine->inner, UINT64_MAX);
    return HEXSIM_OK;
}

uint64_t hexsim_time(const hexsim_machine *machine) {
    if (!machine->inner) return 0;
    return machine->phase == PHASE_IN_DEVICE ? cpu_time(current_cpu(machine)) : clock_now(machine->inner);
}

static void await_next_event(hexsim_machine *machine) {
    const TimedEvents *events = &machine->events;
    clock_reschedule(machine->inner, CLOCK_EVENT_HOOK, events->count ? events->list[events->count - 1].time : 0);
}

void hexsim_cancel(hexsim_machine *machine, hexsim_event_hook *hook, void *context) {
    TimedEvents *events = &machine->events;
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++)
        if (events->list[i].hook != hook || events->list[i].context != context) events->list[kept++] = events->list[i];
    if (kept == events->count) return;
    events->count = kept;
    await_next_event(machine);
}

hexsim_status hexsim_schedule(hexsim_machine *machine, uint64_t delay, hexsim_event_hook *hook, void *context) {
    OR_RETURN(require_board(machine, "timed events"));
    TimedEvents *events = &machine->events;
    uint64_t now = hexsim_time(machine);
    if (!delay || delay > LATEST_TIME - now)
        return explain(machine, HEXSIM_ERROR_ARGUMENT,
                       "an event needs a delay of 1 ns or more, and less than 292 years");
    if (!ARRAY_RESERVE(events->list, events->count + 1, &events->room))
        return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    size_t place = events->count++;
    for (; place && events->list[place - 1].time <= now + delay; place--) events->list[place] = events->list[place - 1];
    events->list[place] = (TimedEvent){now + delay, hook, context};
    await_next_event(machine);
    return HEXSIM_OK;
}

void run_timed_events(hexsim_machine *machine) {
    TimedEvents *events = &machine->events;
    Machine *inner = machine->inner;
    if (inner->state.counters.packets != machine->last_busy) machine->idle_events = 0;
    machine->last_busy = inner->state.counters.packets;
    for (; events->count && events->list[events->count - 1].time <= clock_now(inner); machine->idle_events++) {
        TimedEvent event = events->list[--events->count];
        machine->phase = PHASE_IN_HOOK;
        event.hook(event.context, machine);
        machine->phase = PHASE_RUNNING;
    }
    await_next_event(machine);
    if (machine->idle_events < MAX_IDLE_EVENTS) return;
    machine->idle_events = 0;
    machine_halt(inner, (MachineHalt){.kind = HALT_DEADLOCK}); // no limit on packets would end such a run
}
