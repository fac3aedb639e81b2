// The commands that move the machine.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "debugger/commands/stop_reports.h"
#include "debugger/values/lines.h"
#include "debugger/values/linespec.h"
#include "base/allocate.h"

#include <inttypes.h>

static bool may_move(Session *session, Direction direction) {
    if (direction == FORWARDS && session->machine->state.halt.kind >= HALT_EXITED)
        return complain(session,
                        "The program has ended. Go back with reverse-continue or goto, or start again with run.");
    session->control->previous = session_thread(session)->cpu;
    fflush(session->out);
    return true;
}

bool command_continue(Session *session, const char *text) {
    Direction direction = session->direction;
    uint64_t count;
    if (!evaluate_count(session, text, &count) || !may_move(session, direction)) return false;
    for (;;) {
        DebugStop stop = control_resume(session->control, direction, (Goal){0});
        if (!--count || !stop.breakpoint || stop.breakpoint->temporary)
            return report_stop(session, stop, direction, false);
    }
}

static bool step_by(Session *session, const char *text, StepKind kind) {
    Direction direction = session->direction;
    uint64_t count;
    if (!evaluate_count(session, text, &count) || !may_move(session, direction)) return false;
    const Thread *thread = session_thread(session);
    bool by_packets = kind < STEP_LINE || !machine_line_at(session->machine, thread->cpu.reg[REG_PC]);
    StackFrame frame = session_frame(session);
    DebugStop stop = step_thread(session->control, thread, direction, kind, count, frame.is_outer ? 0 : frame.inlined);
    return report_stop(session, stop, direction, by_packets);
}

bool command_stepi(Session *session, const char *text) { return step_by(session, text, STEP_PACKET); }
bool command_nexti(Session *session, const char *text) { return step_by(session, text, STEP_PACKET_OVER_CALLS); }
bool command_step(Session *session, const char *text) { return step_by(session, text, STEP_LINE); }
bool command_next(Session *session, const char *text) { return step_by(session, text, STEP_LINE_OVER_CALLS); }

bool command_finish(Session *session, const char *text) {
    (void)text;
    Direction direction = session->direction;
    Goal goal;
    if (!may_move(session, direction)) return false;
    StackFrame frame = session_frame(session);
    Blocks blocks = stack_blocks(session->machine, &frame);
    if (function_index(&blocks) > 1)
        return report_stop(session, leave_inlined(session->control, session_thread(session), &frame, direction),
                           direction, false);
    if (!goal_in_caller(session->machine, session_thread(session), frame.real, direction, &goal))
        return complain(session, "This is the outermost frame.");
    DebugStop stop = control_resume(session->control, direction, goal);
    if (stop.reason == REASON_ARRIVED && direction == FORWARDS) {
        uint32_t result = machine_thread(session->machine)->cpu.reg[REG_R0];
        fprintf(session->out, "Returned with r0 = 0x%08x (%d)\n", result, (int32_t)result);
    }
    return report_stop(session, stop, direction, false);
}

bool command_run(Session *session, const char *text) {
    Control *control = session->control;
    if (control->history.count && control_now(control) > control->history.checkpoints[0].moment) {
        control_go_to(control, control->history.checkpoints[0].moment);
        fprintf(session->out, "Replaying from packet %" PRIu64 "; no output is repeated.\n",
                moment_packet(control_now(control)));
    }
    Breakpoint *breakpoint = breakpoint_at_pc(&control->breakpoints); // the first packet has not been stopped at yet
    if (!breakpoint) return command_continue(session, text);
    breakpoint->hits++;
    return report_stop(session, (DebugStop){.reason = REASON_BREAKPOINT, .breakpoint = breakpoint}, FORWARDS, false);
}

bool command_until(Session *session, const char *text) {
    if (!*text) return step_by(session, text, STEP_OUT_OF_LOOP);
    Scope scope = session_scope(session);
    Breakpoint place = {.kind = BREAK_AT_CODE};
    if (!linespec_places(&scope, text, AFTER_PROLOGUES, &place.places)) return complain(session, "%s", scope.error);
    if (!may_move(session, FORWARDS)) return false;
    Goal goal = {0};
    goal_in_caller(session->machine, session_thread(session), scope.frame.real, FORWARDS, &goal);
    BreakpointTable *table = &session->control->breakpoints;
    Breakpoint *breakpoint = allocated(breakpoints_add(table, &place));
    DebugStop stop = control_resume(session->control, FORWARDS, goal);
    if (stop.breakpoint == breakpoint) stop = (DebugStop){.reason = REASON_ARRIVED};
    if (stop.reason != REASON_EXECUTED) breakpoints_remove(table, breakpoint);
    return report_stop(session, stop, FORWARDS, false);
}

bool command_goto(Session *session, const char *text) {
    uint64_t packet;
    if (!evaluate_number(session, text, &packet)) return false;
    if ((int64_t)packet < 0) return complain(session, "Packets are numbered from 0.");
    may_move(session, BACKWARDS);
    DebugStop stop = control_go_to(session->control, packet_moment(packet));
    report_stop(session, stop, FORWARDS, false);
    return session->control->forks.has_left || session->machine->state.counters.packets == packet ||
           complain(session, "Packet %" PRIu64 " was not reached.", packet);
}

bool command_thread(Session *session, const char *text) {
    uint64_t number = session_thread(session)->number;
    if (*text && !evaluate_number(session, text, &number)) return false;
    if (number > UINT32_MAX || !thread_numbered(session->machine, number))
        return complain(session, "There is no thread %s. Try: info threads", text);
    control_select(session->control, thread_numbered(session->machine, number));
    if (*text) session_select_frame(session, 0);
    show_position(session);
    return true;
}

bool command_follow_fork_mode(Session *session, const char *text) {
    if (!session->moves) return complain(session, "A remote debugger cannot follow a child.");
    if (strcmp(text, "parent") != 0 && strcmp(text, "child") != 0)
        return complain(session, "Usage: follow-fork-mode parent|child");
    session->control->forks.follows_child = *text == 'c';
    return true;
}

bool command_history_limit(Session *session, const char *text) {
    uint64_t megabytes;
    if (!evaluate_count(session, text, &megabytes)) return false;
    session->control->history.limit = megabytes < SIZE_MAX >> 20 ? megabytes << 20 : SIZE_MAX;
    return true;
}
