// The commands that move the machine, and what they say when it stops.
#include "debugger/commands.h"

#include "debugger/allocate.h"
#include "debugger/packets.h"
#include "debugger/source.h"
#include "sim/places.h"
#include "sim/report.h"

#include <inttypes.h>

typedef struct Report {
    Session *session;
    const Point *watchpoint; // or NULL
    const char *verb;
} Report;

static void show_last_step(void *context) {
    const Report *report = context;
    const Session *session = report->session;
    const PastPacket *step = &session->control->last;
    const Point *point = report->watchpoint;
    const Thread *thread = step->known ? thread_numbered(session->machine, step->thread) : NULL;
    Style style = session_style(session);
    if (point) print_change(&style, point->text, &point->watched, point->previous, point->seen, 0);
    if (!thread) return;
    style.cpu = &thread->cpu;
    if (point)
        fprintf(session->out, "%s %s:\n", report->verb, place_code(session->machine, step->record.packet.address).text);
    else if (report->verb)
        fprintf(session->out, "%s\n", report->verb);
    print_step(&style, step);
}

// False if there is no position to show.
static bool show_halt(Session *session, Halt halt) {
    Machine *machine = session->machine;
    if (halt.kind == HALT_INTERRUPTED) {
        fputs("\nInterrupted.\n", session->out);
        return true;
    }
    if (halt.kind == HALT_EXITED)
        fprintf(session->out, "The program exited with status %d after %" PRIu64 " packets.\n", halt.status,
                machine->state.counters.packets);
    report_halt(machine, halt, session->out);
    session->quitting |= halt.kind == HALT_FAILED;
    session->failed |= halt.kind == HALT_FAILED;
    if (!control_return_to_fault(session->control, halt)) return false;
    fputs("Its handler gave up. Going back to the fault.\n", session->out);
    return true;
}

static void show_lack_of_history(const Session *session) {
    const History *history = &session->control->history;
    if (history->count)
        fputs("The history goes no further back.\n", session->out);
    else
        fprintf(session->out, "There is no history, since %s.\n", history->failure.text);
}

static void show_point(Session *session, Point *point, Direction direction) {
    show_point_name(point, session->out);
    fputs(point->kind == POINT_BREAK ? "\n" : ", ", session->out);
    if (point->kind == POINT_BREAK) return;
    if (direction == FORWARDS)
        show_last_step(&(Report){session, point, "After the packet at"});
    else
        control_look_ahead(session->control, show_last_step, &(Report){session, point, "Before the packet at"});
}

// Gives true, since a guest that faults or ends is no failure of the command.
static bool show_pause(Session *session, Pause pause, Direction direction, bool by_packets) {
    Control *control = session->control;
    session->quitting |= pause.reason == REASON_FORKED;
    if (pause.reason == REASON_FORKED) return true;
    if (pause.reason == REASON_EXECUTED)
        fprintf(session->out, "The process now runs %s. Breakpoints and watchpoints are gone.\n",
                session->machine->images[0]->path);
    if (session->fresh_starts != control->fresh_starts && control->history.count)
        fprintf(session->out, "The history starts afresh at packet %" PRIu64 ".\n",
                moment_packet(control->history.checkpoints[0].moment));
    session->fresh_starts = control->fresh_starts;
    bool stepped = by_packets && (pause.point ? pause.point->kind == POINT_BREAK : pause.reason == REASON_ARRIVED);
    if (stepped && direction == FORWARDS) show_last_step(&(Report){session, NULL, NULL});
    if (stepped && direction == BACKWARDS)
        control_look_ahead(control, show_last_step, &(Report){session, NULL, "Undone:"});
    if (pause.point) show_point(session, pause.point, direction);
    if (pause.point && pause.point->temporary) points_remove(&control->points, pause.point);
    if (pause.reason == REASON_NO_HISTORY) show_lack_of_history(session);
    bool has_position = pause.reason != REASON_HALT || show_halt(session, pause.halt);
    if (session->thread != machine_thread(session->machine)->number)
        session->previous = machine_thread(session->machine)->cpu;
    session->thread = machine_thread(session->machine)->number;
    if (has_position) show_position(session);
    if (pause.halt.kind < HALT_EXITED) show_displays(session);
    return true;
}

static bool may_move(Session *session, Direction direction) {
    if (direction == FORWARDS && session->machine->state.halt.kind >= HALT_EXITED)
        return complain(session,
                        "The program has ended. Go back with reverse-continue or goto, or start again with run.");
    session->previous = session_thread(session)->cpu;
    fflush(session->out);
    return true;
}

static bool parse_count(Session *session, const char *text, uint64_t *count) {
    *count = 1;
    return (!*text || evaluate_number(session, text, count)) &&
           ((int64_t)*count > 0 || complain(session, "The count must be at least 1."));
}

static Pause go(Session *session, Direction direction, Goal goal) {
    return (direction == FORWARDS ? control_forward : control_backward)(session->control, goal);
}

bool command_continue(Session *session, const char *text) {
    Direction direction = session->direction;
    uint64_t count;
    if (!parse_count(session, text, &count) || !may_move(session, direction)) return false;
    for (;;) {
        Pause pause = go(session, direction, (Goal){0});
        if (!--count || !pause.point || pause.point->temporary) return show_pause(session, pause, direction, false);
    }
}

static bool stride_on(Session *session, const char *text, Stride stride) {
    Direction direction = session->direction;
    uint64_t count;
    if (!parse_count(session, text, &count) || !may_move(session, direction)) return false;
    const Thread *thread = session_thread(session);
    bool by_packets = stride < STRIDE_LINE || !machine_line_at(session->machine, thread->cpu.reg[REG_PC]);
    return show_pause(session, move(session->control, thread, direction, stride, count), direction, by_packets);
}

bool command_stepi(Session *session, const char *text) { return stride_on(session, text, STRIDE_PACKET); }
bool command_nexti(Session *session, const char *text) { return stride_on(session, text, STRIDE_PACKET_OVER_CALLS); }
bool command_step(Session *session, const char *text) { return stride_on(session, text, STRIDE_LINE); }
bool command_next(Session *session, const char *text) { return stride_on(session, text, STRIDE_LINE_OVER_CALLS); }

bool command_finish(Session *session, const char *text) {
    (void)text;
    Direction direction = session->direction;
    Goal goal;
    if (!may_move(session, direction)) return false;
    if (!goal_in_caller(session->machine, session_thread(session), direction, &goal))
        return complain(session, "This is the outermost frame.");
    Pause pause = go(session, direction, goal);
    if (pause.reason == REASON_ARRIVED && direction == FORWARDS) {
        uint32_t result = machine_thread(session->machine)->cpu.reg[REG_R0];
        fprintf(session->out, "Returned with r0 = 0x%08x (%d)\n", result, (int32_t)result);
    }
    return show_pause(session, pause, direction, false);
}

bool command_run(Session *session, const char *text) {
    Control *control = session->control;
    if (control->history.count && control_now(control) > control->history.checkpoints[0].moment) {
        control_go_to(control, control->history.checkpoints[0].moment);
        fprintf(session->out, "Replaying from packet %" PRIu64 "; no output is repeated.\n",
                moment_packet(control_now(control)));
    }
    Point *point = points_breaking(&control->points); // the first packet has not been stopped at yet
    if (!point) return command_continue(session, text);
    point->hits++;
    return show_pause(session, (Pause){.reason = REASON_POINT, .point = point}, FORWARDS, false);
}

bool command_until(Session *session, const char *text) {
    if (!*text) return stride_on(session, text, STRIDE_OUT_OF_LOOP);
    Scope scope = session_scope(session);
    Point place = {.kind = POINT_BREAK};
    place.address_count = code_addresses(&scope, text, place.addresses, MAX_POINT_ADDRESSES);
    if (!place.address_count) return complain(session, "%s", scope.error);
    if (!may_move(session, FORWARDS)) return false;
    Goal goal = {0};
    goal_in_caller(session->machine, session_thread(session), FORWARDS, &goal);
    Points *points = &session->control->points;
    Point *point = allocated(points_add(points, &place));
    Pause pause = go(session, FORWARDS, goal);
    if (pause.point == point) pause = (Pause){.reason = REASON_ARRIVED};
    if (pause.reason != REASON_EXECUTED) points_remove(points, point);
    return show_pause(session, pause, FORWARDS, false);
}

bool command_goto(Session *session, const char *text) {
    uint64_t packet;
    if (!evaluate_number(session, text, &packet)) return false;
    if ((int64_t)packet < 0) return complain(session, "Packets are numbered from 0.");
    may_move(session, BACKWARDS);
    Pause pause = control_go_to(session->control, packet_moment(packet));
    show_pause(session, pause, FORWARDS, false);
    return session->machine->forked || session->machine->state.counters.packets == packet ||
           complain(session, "Packet %" PRIu64 " was not reached.", packet);
}

bool command_thread(Session *session, const char *text) {
    uint64_t number = session_thread(session)->number;
    if (*text && !evaluate_number(session, text, &number)) return false;
    if (number > UINT32_MAX || !thread_numbered(session->machine, number))
        return complain(session, "There is no thread %s. Try: info threads", text);
    if (session->thread != number) session->previous = thread_numbered(session->machine, number)->cpu;
    session->thread = number;
    show_position(session);
    return true;
}

bool command_history_limit(Session *session, const char *text) {
    uint64_t megabytes;
    if (!parse_count(session, text, &megabytes)) return false;
    session->control->history.limit = megabytes < SIZE_MAX >> 20 ? megabytes << 20 : SIZE_MAX;
    return true;
}
