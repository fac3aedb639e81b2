#include "debugger/commands/stop_reports.h"

#include "debugger/commands/commands.h"
#include "debugger/control/packets.h"
#include "sim/core/report.h"
#include "sim/core/symbolizer.h"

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
static bool show_halt(Session *session, MachineHalt halt) {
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

bool show_pause(Session *session, Pause pause, Direction direction, bool by_packets) {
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
