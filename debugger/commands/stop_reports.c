#include "debugger/commands/stop_reports.h"

#include "debugger/commands/packets.h"
#include "debugger/commands/printing.h"
#include "sim/core/handler_entry.h"
#include "sim/core/report.h"
#include "sim/core/symbolizer.h"
#include "base/escape.h"

#include <inttypes.h>
#include <unistd.h>

void show_breakpoint_name(const Breakpoint *breakpoint, FILE *out) {
    static const char *const names[] = {"Breakpoint",        "Watchpoint", "Read watchpoint", "Write watchpoint",
                                        "Access watchpoint", "Catchpoint", "Catchpoint"};
    fprintf(out, "%s %u", breakpoint->temporary ? "Temporary breakpoint" : names[breakpoint->kind], breakpoint->number);
}

typedef struct Report {
    Session *session;
    const Breakpoint *watchpoint; // or NULL
    const char *verb;
} Report;

static void show_last_step(void *context) {
    const Report *report = context;
    const Session *session = report->session;
    const PastPacket *step = &session->control->last;
    const Breakpoint *breakpoint = report->watchpoint;
    const Thread *thread = step->known ? thread_numbered(session->machine, step->thread) : NULL;
    Style style = session_style(session);
    if (breakpoint)
        print_change(&style, breakpoint->text, &breakpoint->watched, breakpoint->previous, breakpoint->seen, 0);
    if (breakpoint && breakpoint->spoiled)
        fputs("The packet allocates or frees it, or makes it undefined.\n", session->out);
    if (!thread) return;
    style.cpu = &thread->cpu;
    if (breakpoint)
        fprintf(session->out, "%s %s:\n", report->verb, place_code(session->machine, step->record.packet.address).text);
    else if (report->verb)
        fprintf(session->out, "%s\n", report->verb);
    print_step(&style, step, breakpoint && breakpoint->thread == step->thread ? &breakpoint->watched : NULL);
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

static void show_hit(Session *session, Breakpoint *breakpoint, Direction direction) {
    show_breakpoint_name(breakpoint, session->out);
    fputs(breakpoint->kind == BREAK_AT_CODE ? "\n" : ", ", session->out);
    if (breakpoint->kind == BREAK_AT_CODE) return;
    if (!is_watchpoint(breakpoint))
        describe_handler_entry(session->machine, &machine_thread(session->machine)->entry, session->out);
    else if (direction == FORWARDS)
        show_last_step(&(Report){session, breakpoint, "After the packet at"});
    else
        control_look_ahead(session->control, show_last_step, &(Report){session, breakpoint, "Before the packet at"});
}

bool report_stop(Session *session, DebugStop stop, Direction direction, bool by_packets) {
    Control *control = session->control;
    session->quitting |= stop.reason == REASON_FORKED;
    if (stop.reason == REASON_FORKED) return true;
    if (session->process != getpid())
        fputs("The program has forked, and the debugger is now in the child.\n", session->out);
    session->process = getpid();
    if (stop.reason == REASON_EXECUTED) {
        fputs("The process now runs ", session->out);
        put_string(session->machine->images[0]->path, SYNTAX_LINE, session->out);
        fputs(". Breakpoints and watchpoints are gone.\n", session->out);
    }
    if (session->fresh_starts != control->fresh_starts && control->history.count)
        fprintf(session->out, "The history starts afresh at packet %" PRIu64 ".\n",
                moment_packet(control->history.checkpoints[0].moment));
    session->fresh_starts = control->fresh_starts;
    bool stepped = by_packets && (stop.breakpoint ? !is_watchpoint(stop.breakpoint) : stop.reason == REASON_ARRIVED);
    if (stepped && direction == FORWARDS) show_last_step(&(Report){session, NULL, NULL});
    if (stepped && direction == BACKWARDS)
        control_look_ahead(control, show_last_step, &(Report){session, NULL, "Undone:"});
    if (stop.breakpoint) show_hit(session, stop.breakpoint, direction);
    if (stop.breakpoint) stop.level = breakpoint_level(stop.breakpoint, machine_thread(session->machine));
    if (stop.breakpoint && stop.breakpoint->temporary) breakpoints_remove(&control->breakpoints, stop.breakpoint);
    if (stop.reason == REASON_NO_HISTORY) show_lack_of_history(session);
    bool has_position = stop.reason != REASON_HALT || show_halt(session, stop.halt);
    control_select(control, machine_thread(session->machine));
    session_select_frame(session, stop.level);
    if (has_position) show_position(session);
    if (stop.halt.kind < HALT_EXITED) show_displays(session);
    return true;
}
