#include "debugger/gdb/resume.h"

#include "debugger/gdb/signals.h"
#include "debugger/gdb/transfer.h"
#include "debugger/control/front_end.h"
#include "debugger/control/stepping.h"
#include "sim/core/report.h"
#include "base/allocate.h"

#include <ctype.h>
#include <signal.h>

// GDB goes on by itself after a stop for libraries. lldb does so only after a signal that it passes over in silence.
enum { LIBRARY_SIGNAL = SIGALRM };

static bool parse_breakpoint(Stub *stub, const char *text, Breakpoint *breakpoint) {
    static const BreakpointKind kinds[] = {BREAK_AT_CODE, BREAK_AT_CODE, WATCH_WRITE, WATCH_READ, WATCH_ACCESS};
    uint32_t type, address, size;
    if (!take_number(&text, ',', &type) || type >= sizeof kinds / sizeof *kinds || !take_number(&text, ',', &address) ||
        !take_number(&text, '\0', &size))
        return false;
    *breakpoint = (Breakpoint){
        .kind = kinds[type], .places.addresses = {address}, .thread = control_thread(stub->control)->number};
    breakpoint->places.count = breakpoint->kind == BREAK_AT_CODE;
    if (breakpoint->kind != BREAK_AT_CODE) breakpoint->watched.location = memory_location(address, size);
    return breakpoint->kind == BREAK_AT_CODE || (size > 0 && size <= MAX_WATCHED_BYTES);
}

static Breakpoint *find_breakpoint(const Stub *stub, const Breakpoint *model) {
    Breakpoint *breakpoint = stub->control->breakpoints.first;
    while (breakpoint && (breakpoint->text || breakpoint->kind != model->kind ||
                          breakpoint->places.addresses[0] != model->places.addresses[0] ||
                          breakpoint->watched.location.size != model->watched.location.size))
        breakpoint = breakpoint->next;
    return breakpoint;
}

bool insert_breakpoint(Stub *stub, const char *text) {
    Breakpoint model;
    if (!parse_breakpoint(stub, text, &model)) return false;
    return (find_breakpoint(stub, &model) || breakpoints_add(&stub->control->breakpoints, &model)) && say(stub, "OK");
}

bool remove_breakpoint(Stub *stub, const char *text) {
    Breakpoint model;
    if (!parse_breakpoint(stub, text, &model)) return false;
    Breakpoint *breakpoint = find_breakpoint(stub, &model);
    if (breakpoint) breakpoints_remove(&stub->control->breakpoints, breakpoint);
    return say(stub, "OK");
}

static void explain_halt(Stub *stub, MachineHalt halt) {
    FILE *out = open_console(stub);
    report_halt(stub->machine, halt, out);
    fclose(out);
    control_return_to_fault(stub->control, halt);
}

void note_stop(Stub *stub, DebugStop stop, uint32_t stepped) {
    MachineHalt halt = stop.halt;
    if (halt.kind == HALT_FAULT || halt.kind == HALT_DEADLOCK) explain_halt(stub, halt);
    int signal = halt.kind == HALT_NONE ? SIGTRAP : halt.kind == HALT_FAILED ? SIGABRT : halt.signal ?: SIGINT;
    stub->stop_reason = stop.reason;
    if (stop.reason == REASON_EXECUTED) note_program(stub);
    signal = signal_to_protocol(stop.reason == REASON_LIBRARY ? LIBRARY_SIGNAL : signal);
    FILE *out = allocated(fmemopen(stub->stop_reply, sizeof stub->stop_reply, "w"));
    const Breakpoint *breakpoint = stop.breakpoint;
    const Thread *thread =
        stepped && stop.reason == REASON_ARRIVED ? thread_numbered(stub->machine, stepped - 1) : NULL;
    control_select(stub->control, thread ?: machine_thread(stub->machine));
    stub->stopped_thread = stub->control->thread + 1;
    if (halt.kind >= HALT_EXITED)
        fprintf(out, "%c%02x", halt.kind == HALT_EXITED ? 'W' : 'X', halt.kind == HALT_EXITED ? halt.status : signal);
    else
        fprintf(out, "T%02xthread:%x;", signal, stub->stopped_thread);
    if (stop.reason == REASON_NO_HISTORY) fputs("replaylog:begin;", out);
    if (stop.reason == REASON_EXECUTED) fputs("reason:exec;", out);
    if (halt.kind < HALT_EXITED && has_new_libraries(stub)) fputs("library:;", out);
    if (breakpoint && !breakpoint->text && breakpoint->kind != BREAK_AT_CODE)
        fprintf(out, "%swatch:%x;",
                breakpoint->kind == WATCH_READ     ? "r"
                : breakpoint->kind == WATCH_ACCESS ? "a"
                                                   : "",
                breakpoint->places.addresses[0]);
    else if (stepped && stop.reason == REASON_ARRIVED)
        fputs("reason:trace;", out);
    fclose(out);
}

typedef struct Resumption {
    Direction direction;
    uint32_t stepped; // the id of the thread that is to step, or 0
    bool alone;       // the others are to stay where they are
    int signal;       // or 0
} Resumption;

// A debugger lifts a breakpoint to step a thread off it, and would miss the hits of any others that ran meanwhile.
static DebugStop run_as(Control *control, const Thread *thread, Resumption how) {
    if (!thread) {
        if (how.signal) control_signal(control, how.signal);
        return control_resume(control, how.direction, (Goal){0});
    }
    if (how.direction == BACKWARDS) return step_thread(control, thread, BACKWARDS, STEP_PACKET, 1, 0);
    if (how.alone) control_give_turn(control, thread);
    Goal goal = {GOAL_COUNT, thread->number, thread->cpu.counters.packets + 1, .at_once = true};
    if (how.signal) control_signal(control, how.signal);
    return control_forward(control, goal);
}

static bool resume(Stub *stub, Resumption how) {
    Control *control = stub->control;
    uint32_t stepped = how.stepped;
    const Thread *thread = stepped ? thread_numbered(stub->machine, stepped - 1) : NULL;
    if (stepped && !thread) return false;
    if (stub->stop_reason == REASON_LIBRARY && how.signal == LIBRARY_SIGNAL) how.signal = 0;
    // lldb forgets the list that it reads at an exec, so it is told again before the new program runs.
    if (stub->stop_reason == REASON_EXECUTED) stub->listed_images = 0;
    if (control->stops_at_libraries && has_new_libraries(stub) && stub->stop_reason == REASON_EXECUTED && !stepped &&
        !how.signal && how.direction == FORWARDS) {
        note_stop(stub, (DebugStop){.reason = REASON_LIBRARY}, 0);
        return say(stub, stub->stop_reply);
    }
    control->previous = control_thread(control)->cpu;
    connection_watch(&stub->connection);
    DebugStop stop = run_as(control, thread, how);
    if (stop.reason == REASON_FORKED) {
        stub->status = DEBUGGER_LEFT;
        return stub->silent = true;
    }
    connection_unwatch(&stub->connection);
    note_stop(stub, stop, stepped);
    if (stop.breakpoint && stop.breakpoint->temporary) breakpoints_remove(&control->breakpoints, stop.breakpoint);
    if (stop.halt.kind >= HALT_EXITED) stub->status = DEBUGGER_LEFT;
    return say(stub, stub->stop_reply);
}

static uint32_t thread_to_step(const Stub *stub) {
    return stub->resumed_thread ?: control_thread(stub->control)->number + 1;
}

// One of c, s, Cnn and Snn.
static bool take_action(Stub *stub, const char *text, uint32_t id, Resumption *how) {
    uint32_t number = 0;
    char letter = *text++;
    if (!letter || !strchr("cCsS", letter) ||
        (isupper((unsigned char)letter) ? !take_number(&text, '\0', &number) : *text))
        return false;
    if (!how->stepped && tolower((unsigned char)letter) == 's') how->stepped = id ?: thread_to_step(stub);
    how->signal = how->signal ?: signal_from_protocol(number);
    return !number || signal_from_protocol(number);
}

bool resume_as(Stub *stub, const char *text) {
    Resumption how = {.direction = FORWARDS, .alone = stub->resumed_thread};
    return take_action(stub, text, 0, &how) && resume(stub, how);
}

bool resume_backwards(Stub *stub, const char *text) {
    return (!strcmp(text, "c") || !strcmp(text, "s")) &&
           resume(stub, (Resumption){.direction = BACKWARDS, .stepped = *text == 's' ? thread_to_step(stub) : 0});
}

// Threads take their turns whichever are named, unless one is to step alone.
bool resume_threads(Stub *stub, const char *text) {
    Resumption how = {.direction = FORWARDS, .alone = !strchr(text, ';')};
    do {
        char action[32], *thread = action;
        size_t length = strcspn(text, ";");
        snprintf(action, sizeof action, "%.*s", (int)length, text);
        strsep(&thread, ":");
        uint32_t id = 0;
        if ((thread && !take_thread(stub, thread, &id)) || !take_action(stub, action, id, &how)) return false;
        text += length;
    } while (*text++);
    return resume(stub, how);
}

bool last_stop(Stub *stub, const char *text) { return !*text && say(stub, stub->stop_reply); }

bool thread_stop(Stub *stub, const char *text) {
    uint32_t id;
    if (!take_thread(stub, text, &id)) return false;
    if (id == stub->stopped_thread) return say(stub, stub->stop_reply);
    return fprintf(stub->reply, "T00thread:%x;", id) > 0;
}
