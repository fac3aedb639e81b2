// The loop here sees each packet that takes the slow path, and the debug filter sends every packet of interest that
// way.
#include "debugger/control/control.h"

#include "sim/core/monitor.h"
#include "sim/core/stepping.h"
#include "sim/core/vector_length.h"
#include "sim/os.h"
#include "base/allocate.h"

#include <signal.h>
#include <sys/param.h>

enum {
    // The clock is read when this much work has been done, counted in fast packets.
    WORK_BETWEEN_CLOCKS = 200000,
    SLOW_PACKET_WORK = 500,
    // A checkpoint just before a destination makes the steps back from there quick.
    LANDING_PACKETS = 20000,
};

// One call of run_forwards.
typedef struct Run {
    Control *control;
    Goal goal;
    Moment until;
    bool ignores_breakpoints;
    bool searching; // it notes where it would stop, and goes on
    Moment found_at;
    DebugStop found;
    bool keeps_steps;
    const Checkpoint *edit; // the next
    uint64_t work;
    uint32_t system[SREG_PCYCLELO]; // before the packet that is being observed
} Run;

Control *control_create(Machine *machine) {
    Control *control = allocated(aligned_alloc(_Alignof(Control), sizeof(Control)));
    memset(control, 0, sizeof *control);
    control->machine = machine;
    control->strace = machine->options.strace;
    vector_length_preview(machine);
    history_open(&control->history, machine);
    breakpoints_open(&control->breakpoints, machine);
    forks_open(&control->forks, machine);
    control_go_to(control, 0);
    control->previous = machine_thread(machine)->cpu;
    return control;
}

void control_destroy(Control *control) {
    control->machine->options.strace = control->strace;
    forks_close(&control->forks);
    breakpoints_close(&control->breakpoints);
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
    breakpoints_prepare(&control->breakpoints);
}

Thread *control_thread(const Control *control) {
    return thread_numbered(control->machine, control->thread) ?: machine_thread(control->machine);
}

void control_select(Control *control, const Thread *thread) {
    if (control->thread != thread->number) control->previous = thread->cpu;
    control->thread = thread->number;
}

static void keep_step(const Run *run, unsigned thread, const PacketRecord *record) {
    PastPacket *step = &run->control->last;
    memcpy(step->system, run->system, sizeof step->system);
    step->known = true;
    step->thread = thread;
    step->record = *record;
    if (record->timing) step->timing = *record->timing, step->record.timing = &step->timing;
    for (DataAccess *access = step->record.accesses; access < step->record.accesses + record->access_count; access++) {
        access->data = step->record.data + (access->data - record->data);
        if (!access->stores) continue;
        access->before = step->record.data + (access->before - record->data);
        access->enabled = step->record.data + (access->enabled - record->data);
    }
}

static bool observe(void *context, const Cpu *cpu, const PacketRecord *record) {
    Run *run = context;
    Control *control = run->control;
    unsigned thread = machine_thread(control->machine)->number;
    breakpoints_observe(&control->breakpoints, cpu, record);
    if (run->keeps_steps || (run->goal.thread == thread && run->goal.count == cpu->counters.packets))
        keep_step(run, thread, record);
    return true;
}

static void attempt(Run *run) {
    Control *control = run->control;
    Machine *machine = control->machine;
    uint64_t packet = machine->state.counters.packets;
    Observer observer = {.committed = observe, .context = run};
    machine->options.strace = control_now(control) < control->latest ? NULL : control->strace;
    if (run->keeps_steps || run->goal.kind == GOAL_COUNT) machine->observer = &observer;
    const Cpu *cpu = &machine_thread(machine)->cpu;
    for (unsigned number = 0; machine->observer && cpu->system && number < SREG_PCYCLELO; number++)
        run->system[number] = system_read(cpu, cpu->hardware_thread, number);
    machine_attempt(machine);
    machine->observer = NULL;
    if (machine->state.counters.packets != packet)
        control->attempts = 0;
    else if (!machine_halted(machine) && control->attempts < MAX_ATTEMPTS)
        control->attempts++;
    run->work += SLOW_PACKET_WORK;
}

// Its memory is new, and so has no debug filter.
static bool has_executed(const Machine *machine) { return machine->memory && !memory_debug_filter(machine->memory); }

static bool has_lost_history(const Control *control) {
    return control->history.journal.broken || has_executed(control->machine);
}

static bool has_stepped_at_once(const Run *run) {
    const Thread *thread = run->goal.at_once ? thread_numbered(run->control->machine, run->goal.thread) : NULL;
    return thread && !thread->waiting && thread->cpu.counters.packets == run->goal.count;
}

static void run_fast(Run *run) {
    Control *control = run->control;
    Machine *machine = control->machine;
    const Thread *thread = machine_thread(machine);
    uint64_t start = machine->state.counters.packets;
    uint64_t end = moment_packet(MIN(run->until, run->edit ? run->edit->moment : END_OF_TIME));
    if (end <= start || has_lost_history(control) || has_stepped_at_once(run) || may_be_caught(&control->breakpoints))
        return;
    uint64_t packets = end - start;
    if (run->goal.kind == GOAL_COUNT && run->goal.thread == thread->number)
        packets = MIN(packets, run->goal.count - thread->cpu.counters.packets);
    if (run->goal.kind == GOAL_COUNT && !run->searching && !thread_numbered(machine, run->goal.thread)) return;
    machine_run_fast(machine, packets);
    if (machine->state.counters.packets != start) control->attempts = 0;
    run->work += machine->state.counters.packets - start;
}

static void keep_history(Run *run) {
    Control *control = run->control;
    History *history = &control->history;
    bool lost = has_lost_history(control);
    if (lost) {
        history_forget_all(history);
        control->fresh_starts++;
        control->latest = control_now(control);
        breakpoints_prepare(&control->breakpoints);
    }
    bool urgent = lost || history_is_filling(history);
    if (!urgent && run->work < WORK_BETWEEN_CLOCKS) return;
    bool lacks_start = !lost && !history->count && control_now(control);
    if (urgent || history_is_due(history)) history_record(history, control_now(control), false);
    control->fresh_starts += lacks_start && history->count;
    run->edit = history_edit_from(history, control_now(control) + 1);
    run->work = 0;
}

// Brings the machine to the state that belongs to the current moment.
static MachineHalt arrive(Run *run) {
    Control *control = run->control;
    Moment now = control_now(control);
    if (now > control->latest) control->latest = now, control->ending = (MachineHalt){0};
    if (run->edit && run->edit->moment == now) {
        restore(control, run->edit);
        run->edit = history_edit_from(&control->history, now + 1);
    }
    keep_history(run);
    MachineHalt halt =
        machine_halted(control->machine) ? control->machine->state.halt : machine_settle(control->machine);
    if (halt.kind == HALT_TIMEOUT || (halt.kind > HALT_TIMEOUT && now == control->latest)) control->ending = halt;
    control->settled = !halt.kind || halt.kind == HALT_FAULT;
    return halt;
}

static bool is_at_goal(const Run *run) {
    const Goal *goal = &run->goal;
    const Thread *thread = machine_thread(run->control->machine);
    const Cpu *cpu = &thread->cpu;
    if (goal->kind == GOAL_NONE) return false;
    if (thread->number != goal->thread)
        return goal->kind == GOAL_COUNT && !run->searching && !thread_numbered(run->control->machine, goal->thread);
    return goal->kind == GOAL_COUNT ? cpu->counters.packets == goal->count
                                    : cpu->reg[REG_PC] == goal->address && cpu->reg[REG_SP] >= goal->stack;
}

// True if the run is to end.
static bool find(Run *run, Moment moment, Breakpoint *breakpoint) {
    run->found_at = moment;
    run->found = (DebugStop){.reason = breakpoint ? REASON_BREAKPOINT : REASON_ARRIVED, .breakpoint = breakpoint};
    return !run->searching;
}

static bool check_watchpoints(Run *run, Moment cause) {
    Breakpoint *breakpoint = run->ignores_breakpoints ? NULL : watchpoint_triggered(&run->control->breakpoints);
    return breakpoint && find(run, cause, breakpoint);
}

static bool check_position(Run *run) {
    Breakpoint *breakpoint = run->ignores_breakpoints ? NULL : breakpoint_at_pc(&run->control->breakpoints);
    return (breakpoint || is_at_goal(run)) && find(run, control_now(run->control), breakpoint);
}

// The user may have gone on from a finding, or from a trap that nothing serves, which halts the machine after its
// packet.
static bool was_passed(const Run *run, MachineHalt halt) {
    bool can_be_passed =
        halt.kind == HALT_FAULT && (halt.stop != STOP_FAULT || halt_is_finding(run->control->machine, halt));
    return can_be_passed && (run->ignores_breakpoints || run->searching) &&
           control_now(run->control) < run->control->latest;
}

static DebugStop run_forwards(Run *run) {
    Control *control = run->control;
    Machine *machine = control->machine;
    if (run->goal.kind == GOAL_ADDRESS) breakpoints_set_goal(&control->breakpoints, run->goal.address);
    breakpoints_prepare(&control->breakpoints);
    lift_halt(machine);
    run->keeps_steps |= !run->ignores_breakpoints && has_watchpoints(&control->breakpoints);
    run->edit = history_edit_from(&control->history, control_now(control) + 1);
    run->work = WORK_BETWEEN_CLOCKS;
    run->found_at = END_OF_TIME;
    unsigned images = machine->image_count;
    bool awaits_libraries = control->stops_at_libraries && !run->goal.kind && run->until == END_OF_TIME;
    for (bool leaving = control->settled && !run->searching, watched = false;; leaving = false) {
        if (control->forks.has_left) return (DebugStop){.reason = REASON_FORKED};
        bool executed = has_executed(machine);
        while (executed && control->breakpoints.first)
            breakpoints_remove(&control->breakpoints, control->breakpoints.first);
        MachineHalt halt = arrive(run);
        if (was_passed(run, halt)) {
            lift_halt(machine);
            continue;
        }
        if (halt.kind) return (DebugStop){.reason = REASON_HALT, .halt = halt};
        if (executed && !run->ignores_breakpoints) return (DebugStop){.reason = REASON_EXECUTED};
        Moment now = control_now(control);
        // A call that had to wait may have just written to memory.
        if (watched || check_watchpoints(run, packet_moment(moment_packet(now) - 1))) return run->found;
        if (now >= run->until) return (DebugStop){.reason = REASON_ARRIVED};
        if (has_stepped_at_once(run) && machine_thread(machine)->number != run->goal.thread) {
            control->settled = false; // a breakpoint at the current thread's PC is still to be hit
            return (DebugStop){.reason = REASON_ARRIVED};
        }
        if (!leaving && check_position(run)) return run->found;
        if (awaits_libraries && machine->image_count > images) return (DebugStop){.reason = REASON_LIBRARY};
        attempt(run);
        if (machine_halted(machine) || has_executed(machine) || control->forks.has_left) continue;
        watched = check_watchpoints(run, now);
        if (!watched && !(awaits_libraries && machine->image_count > images)) run_fast(run);
    }
}

static DebugStop counted(DebugStop stop) {
    if (stop.breakpoint) stop.breakpoint->hits++;
    return stop;
}

DebugStop control_forward(Control *control, Goal goal) {
    control->last.known = false;
    return counted(run_forwards(&(Run){.control = control, .goal = goal, .until = END_OF_TIME}));
}

static DebugStop run_past_breakpoints(Control *control, Moment until) {
    return run_forwards(&(Run){.control = control, .until = until, .ignores_breakpoints = true});
}

DebugStop control_go_to(Control *control, Moment moment) {
    const Checkpoint *start = history_at_or_before(&control->history, moment);
    Moment now = control_now(control);
    control->last.known = false;
    if (!start && moment < now) {
        if (control->history.count) control_go_to(control, control->history.checkpoints[0].moment);
        return (DebugStop){.reason = REASON_NO_HISTORY};
    }
    if (start && (moment < now || start->moment > now)) restore(control, start);
    if (moment <= control->latest && moment - control_now(control) > 2 * packet_moment(LANDING_PACKETS)) {
        DebugStop stop = run_past_breakpoints(control, moment - packet_moment(LANDING_PACKETS));
        if (stop.reason != REASON_ARRIVED) return stop;
        history_record(&control->history, control_now(control), false);
    }
    return run_past_breakpoints(control, moment);
}

DebugStop control_backward(Control *control, Goal goal) {
    for (Moment end = control_now(control);;) {
        const Checkpoint *start = end ? history_at_or_before(&control->history, end - 1) : NULL;
        if (!start) {
            control_go_to(control, end);
            return (DebugStop){.reason = REASON_NO_HISTORY};
        }
        Run run = {.control = control, .goal = goal, .until = end, .searching = true};
        end = start->moment;
        restore(control, start);
        DebugStop stop = run_forwards(&run);
        if (stop.reason == REASON_HALT && control_now(control) < run.until) return stop;
        if (run.found_at == END_OF_TIME) continue;
        stop = control_go_to(control, run.found_at);
        return stop.reason == REASON_ARRIVED ? counted(run.found) : stop;
    }
}

bool control_return_to_fault(Control *control, MachineHalt halt) {
    const Machine *machine = control->machine;
    bool failed_at_once = control->attempts && machine_thread(machine)->cpu.system;
    if (halt.kind != HALT_FAULT || halt_is_finding(machine, halt) || !(halt.packets_since || failed_at_once))
        return false;
    control_go_to(control, packet_moment(machine->state.counters.packets - halt.packets_since));
    return true;
}

void control_look_ahead(Control *control, void (*look)(void *context), void *context) {
    Moment now = control_now(control);
    if (now >= control->latest) return;
    control->last.known = false;
    run_forwards(&(Run){.control = control, .until = now + 1, .keeps_steps = true});
    look(context);
    control_go_to(control, now);
}

static void drop_future(Control *control) {
    control->latest = control_now(control);
    history_forget_from(&control->history, control->latest);
}

static void record_edit(Control *control) { history_record(&control->history, control->latest, true); }

bool control_write(Control *control, Location location, const void *bytes) {
    Thread *thread = control_thread(control);
    if (!location_write(&thread->cpu, location, bytes)) return false;
    if (location.space == SPACE_REGISTERS && location.reg >= REG_SYSTEM) { // as if the thread had written it
        thread->cpu.event = (Event){0};
        control->machine->os->handle(control->machine, thread, STOP_SYSTEM);
    }
    drop_future(control);
    record_edit(control);
    return true;
}

void control_signal(Control *control, int signal) {
    Machine *machine = control->machine;
    MachineHalt fault = control->ending;
    if (machine->state.halt.kind >= HALT_EXITED) return;
    drop_future(control);
    lift_halt(machine);
    if (fault.kind == HALT_FAULT && fault.signal == signal) {
        machine_halt(machine, (MachineHalt){.kind = HALT_KILLED, .signal = signal});
    } else {
        machine->os->receive(machine, &(HostSignal){.number = signal, .code = SI_USER});
        machine_shorten_turn(machine, UINT64_MAX); // signals are delivered between turns
    }
    record_edit(control);
}

void control_give_turn(Control *control, const Thread *thread) {
    if (thread == machine_thread(control->machine) || thread->waiting || control_now(control) < control->latest) return;
    machine_select(control->machine, thread);
    control->settled = true;
    drop_future(control);
    record_edit(control);
}
