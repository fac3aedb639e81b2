// The loop here sees each packet that takes the slow path, and the debug filter sends every packet of interest that
// way.
#include "debugger/control/control.h"

#include "sim/core/stepping.h"
#include "sim/os.h"
#include "base/allocate.h"

#include <sys/param.h>

enum {
    // The clock is read when this much work has been done, counted in fast packets.
    WORK_BETWEEN_CLOCKS = 200000,
    SLOW_PACKET_WORK = 500,
    // A checkpoint just before a destination makes the steps back from there quick.
    LANDING_PACKETS = 20000,
};

// One stretch of running forwards.
typedef struct Leg {
    Control *control;
    Goal goal;
    Moment until;
    bool blind;     // to breakpoints and watchpoints
    bool searching; // it notes where it would stop, and goes on
    Moment found_at;
    Pause found;
    bool keeps_steps;
    const Checkpoint *edit; // the next
    uint64_t work;
    uint32_t system[SREG_PCYCLELO]; // before the packet that is being observed
} Leg;

Control *control_create(Machine *machine) {
    Control *control = allocated(aligned_alloc(_Alignof(Control), sizeof(Control)));
    memset(control, 0, sizeof *control);
    control->machine = machine;
    control->strace = machine->options.strace;
    history_open(&control->history, machine);
    points_open(&control->points, machine);
    control_go_to(control, 0);
    return control;
}

void control_destroy(Control *control) {
    control->machine->options.strace = control->strace;
    points_close(&control->points);
    history_close(&control->history);
    free(control);
}

static void lift_halt(Machine *machine) {
    if (machine->state.halt.kind < HALT_EXITED) machine_halt(machine, (MachineHalt){.kind = HALT_NONE});
}

static void restore(Control *control, const Checkpoint *checkpoint) {
    history_restore(&control->history, checkpoint);
    lift_halt(control->machine);
    control->attempts = checkpoint->moment & MAX_ATTEMPTS;
    points_prepare(&control->points);
}

static void keep_step(const Leg *leg, unsigned thread, const PacketRecord *record) {
    PastPacket *step = &leg->control->last;
    memcpy(step->system, leg->system, sizeof step->system);
    step->known = true;
    step->thread = thread;
    step->record = *record;
    for (DataAccess *access = step->record.accesses; access < step->record.accesses + record->access_count; access++) {
        access->data = step->record.data + (access->data - record->data);
        if (!access->stores) continue;
        access->before = step->record.data + (access->before - record->data);
        access->enabled = step->record.data + (access->enabled - record->data);
    }
}

static bool observe(void *context, const Cpu *cpu, const PacketRecord *record) {
    Leg *leg = context;
    Control *control = leg->control;
    unsigned thread = machine_thread(control->machine)->number;
    points_observe(&control->points, cpu, record);
    if (leg->keeps_steps || (leg->goal.thread == thread && leg->goal.count == cpu->counters.packets))
        keep_step(leg, thread, record);
    return true;
}

static void attempt(Leg *leg) {
    Control *control = leg->control;
    Machine *machine = control->machine;
    uint64_t packet = machine->state.counters.packets;
    Observer observer = {.committed = observe, .context = leg};
    machine->options.strace = control_now(control) < control->latest ? NULL : control->strace;
    if (leg->keeps_steps || leg->goal.kind == GOAL_COUNT) machine->observer = &observer;
    const Cpu *cpu = &machine_thread(machine)->cpu;
    for (unsigned number = 0; machine->observer && cpu->system && number < SREG_PCYCLELO; number++)
        leg->system[number] = system_read(cpu, cpu->hardware_thread, number);
    machine_attempt(machine);
    machine->observer = NULL;
    if (machine->state.counters.packets != packet)
        control->attempts = 0;
    else if (!machine_halted(machine) && control->attempts < MAX_ATTEMPTS)
        control->attempts++;
    leg->work += SLOW_PACKET_WORK;
}

// Its memory is new, and so has no debug filter.
static bool has_executed(const Machine *machine) { return machine->memory && !memory_debug_filter(machine->memory); }

static bool has_lost_history(const Control *control) {
    return control->history.journal.broken || has_executed(control->machine);
}

static void run_fast(Leg *leg) {
    Control *control = leg->control;
    Machine *machine = control->machine;
    const Thread *thread = machine_thread(machine);
    uint64_t start = machine->state.counters.packets;
    uint64_t end = moment_packet(MIN(leg->until, leg->edit ? leg->edit->moment : END_OF_TIME));
    if (end <= start || has_lost_history(control)) return;
    uint64_t packets = end - start;
    if (leg->goal.kind == GOAL_COUNT && leg->goal.thread == thread->number)
        packets = MIN(packets, leg->goal.count - thread->cpu.counters.packets);
    if (leg->goal.kind == GOAL_COUNT && !leg->searching && !thread_numbered(machine, leg->goal.thread)) return;
    machine_run_fast(machine, packets);
    if (machine->state.counters.packets != start) control->attempts = 0;
    leg->work += machine->state.counters.packets - start;
}

static void keep_history(Leg *leg) {
    Control *control = leg->control;
    History *history = &control->history;
    bool lost = has_lost_history(control);
    if (lost) {
        history_forget_all(history);
        control->fresh_starts++;
        control->latest = control_now(control);
        points_prepare(&control->points);
    }
    bool urgent = lost || history_is_filling(history);
    if (!urgent && leg->work < WORK_BETWEEN_CLOCKS) return;
    if (urgent || history_is_due(history)) history_record(history, control_now(control), false);
    leg->edit = history_edit_from(history, control_now(control) + 1);
    leg->work = 0;
}

// Brings the machine to the state that belongs to the current moment.
static MachineHalt arrive(Leg *leg) {
    Control *control = leg->control;
    Moment now = control_now(control);
    if (now > control->latest) control->latest = now;
    if (leg->edit && leg->edit->moment == now) {
        restore(control, leg->edit);
        leg->edit = history_edit_from(&control->history, now + 1);
    }
    keep_history(leg);
    MachineHalt halt =
        machine_halted(control->machine) ? control->machine->state.halt : machine_settle(control->machine);
    control->settled = !halt.kind || halt.kind == HALT_FAULT;
    return halt;
}

static bool is_at_goal(const Leg *leg) {
    const Goal *goal = &leg->goal;
    const Thread *thread = machine_thread(leg->control->machine);
    const Cpu *cpu = &thread->cpu;
    if (goal->kind == GOAL_NONE) return false;
    if (thread->number != goal->thread)
        return goal->kind == GOAL_COUNT && !leg->searching && !thread_numbered(leg->control->machine, goal->thread);
    return goal->kind == GOAL_COUNT ? cpu->counters.packets == goal->count
                                    : cpu->reg[REG_PC] == goal->address && cpu->reg[REG_SP] >= goal->stack;
}

// True if the leg is to end.
static bool find(Leg *leg, Moment moment, Point *point) {
    leg->found_at = moment;
    leg->found = (Pause){.reason = point ? REASON_POINT : REASON_ARRIVED, .point = point};
    return !leg->searching;
}

static bool check_watchpoints(Leg *leg, Moment cause) {
    Point *point = leg->blind ? NULL : points_triggered(&leg->control->points);
    return point && find(leg, cause, point);
}

static bool check_position(Leg *leg) {
    Point *point = leg->blind ? NULL : points_breaking(&leg->control->points);
    return (point || is_at_goal(leg)) && find(leg, control_now(leg->control), point);
}

// A trap that nothing serves halts the machine after its packet, and the user may have gone on from there.
static bool was_passed(const Leg *leg, MachineHalt halt) {
    return halt.kind == HALT_FAULT && halt.stop != STOP_FAULT && (leg->blind || leg->searching) &&
           control_now(leg->control) < leg->control->latest;
}

static Pause run(Leg *leg) {
    Control *control = leg->control;
    Machine *machine = control->machine;
    if (leg->goal.kind == GOAL_ADDRESS) points_set_goal(&control->points, leg->goal.address);
    points_prepare(&control->points);
    lift_halt(machine);
    leg->keeps_steps |= !leg->blind && points_any_watching(&control->points);
    leg->edit = history_edit_from(&control->history, control_now(control) + 1);
    leg->work = WORK_BETWEEN_CLOCKS;
    leg->found_at = END_OF_TIME;
    for (bool leaving = control->settled && !leg->searching, watched = false;; leaving = false) {
        if (machine->forked) return (Pause){.reason = REASON_FORKED};
        bool executed = has_executed(machine);
        while (executed && control->points.first) points_remove(&control->points, control->points.first);
        MachineHalt halt = arrive(leg);
        if (was_passed(leg, halt)) {
            lift_halt(machine);
            continue;
        }
        if (halt.kind) return (Pause){.reason = REASON_HALT, .halt = halt};
        if (executed && !leg->blind) return (Pause){.reason = REASON_EXECUTED};
        Moment now = control_now(control);
        // A call that had to wait may have just written to memory.
        if (watched || check_watchpoints(leg, packet_moment(moment_packet(now) - 1))) return leg->found;
        if (now >= leg->until) return (Pause){.reason = REASON_ARRIVED};
        if (!leaving && check_position(leg)) return leg->found;
        attempt(leg);
        if (machine_halted(machine) || has_executed(machine) || machine->forked) continue;
        watched = check_watchpoints(leg, now);
        if (!watched) run_fast(leg);
    }
}

static Pause counted(Pause pause) {
    if (pause.point) pause.point->hits++;
    return pause;
}

Pause control_forward(Control *control, Goal goal) {
    control->last.known = false;
    return counted(run(&(Leg){.control = control, .goal = goal, .until = END_OF_TIME}));
}

static Pause run_blind(Control *control, Moment until) {
    return run(&(Leg){.control = control, .until = until, .blind = true});
}

Pause control_go_to(Control *control, Moment moment) {
    const Checkpoint *start = history_at_or_before(&control->history, moment);
    Moment now = control_now(control);
    control->last.known = false;
    if (!start && moment < now) {
        if (control->history.count) control_go_to(control, control->history.checkpoints[0].moment);
        return (Pause){.reason = REASON_NO_HISTORY};
    }
    if (start && (moment < now || start->moment > now)) restore(control, start);
    if (moment <= control->latest && moment - control_now(control) > 2 * packet_moment(LANDING_PACKETS)) {
        Pause pause = run_blind(control, moment - packet_moment(LANDING_PACKETS));
        if (pause.reason != REASON_ARRIVED) return pause;
        history_record(&control->history, control_now(control), false);
    }
    return run_blind(control, moment);
}

Pause control_backward(Control *control, Goal goal) {
    for (Moment end = control_now(control);;) {
        const Checkpoint *start = end ? history_at_or_before(&control->history, end - 1) : NULL;
        if (!start) {
            control_go_to(control, end);
            return (Pause){.reason = REASON_NO_HISTORY};
        }
        Leg leg = {.control = control, .goal = goal, .until = end, .searching = true};
        end = start->moment;
        restore(control, start);
        Pause pause = run(&leg);
        if (pause.reason == REASON_HALT && control_now(control) < leg.until) return pause;
        if (leg.found_at == END_OF_TIME) continue;
        pause = control_go_to(control, leg.found_at);
        return pause.reason == REASON_ARRIVED ? counted(leg.found) : pause;
    }
}

bool control_return_to_fault(Control *control, MachineHalt halt) {
    const Machine *machine = control->machine;
    bool failed_at_once = control->attempts && machine_thread(machine)->cpu.system;
    if (halt.kind != HALT_FAULT || !(halt.packets_since || failed_at_once)) return false;
    control_go_to(control, packet_moment(machine->state.counters.packets - halt.packets_since));
    return true;
}

void control_look_ahead(Control *control, void (*look)(void *context), void *context) {
    Moment now = control_now(control);
    if (now >= control->latest) return;
    control->last.known = false;
    run(&(Leg){.control = control, .until = now + 1, .keeps_steps = true});
    look(context);
    control_go_to(control, now);
}

bool control_write(Control *control, Thread *thread, Location location, const void *bytes) {
    if (!location_write(&thread->cpu, location, bytes)) return false;
    if (location.space == SPACE_REGISTERS && location.reg >= REG_SYSTEM) { // as if the thread had written it
        thread->cpu.event = (Event){0};
        control->machine->os->handle(control->machine, thread, STOP_SYSTEM);
    }
    control->latest = control_now(control);
    history_forget_from(&control->history, control->latest);
    history_record(&control->history, control->latest, true);
    return true;
}
