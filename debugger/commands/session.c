#include "debugger/commands/session.h"

#include "debugger/commands/packets.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

static bool never(void) { return false; }

Session *session_create(Machine *machine, FILE *out, FILE *errors) {
    static const DebugOptions defaults = {.must_end = never};
    Session *session = allocated(malloc(sizeof(Session)));
    *session = (Session){.machine = machine,
                         .control = control_create(machine),
                         .options = &defaults,
                         .process = getpid(),
                         .out = out,
                         .errors = errors,
                         .examine_format = 'x',
                         .examine_unit = 'w'};
    return session;
}

void session_destroy(Session *session) {
    for (Display *display = session->displays, *next; display; display = next) {
        next = display->next;
        free(display);
    }
    control_destroy(session->control);
    source_map_clear(&session->source_map);
    free(session->repeat);
    free(session);
}

StackFrame session_frame(const Session *session) {
    const Thread *thread = session_thread(session);
    bool holds = session->frame_thread == thread->number && session->frame_moment == control_now(session->control);
    return stack_frame_at(session->machine, &thread->cpu, holds ? session->frame_level : 0);
}

void session_select_frame(Session *session, unsigned level) {
    session->frame_level = level;
    session->frame_thread = session_thread(session)->number;
    session->frame_moment = control_now(session->control);
    session->next_line = 0;
}

Scope session_scope(const Session *session) {
    return (Scope){session->machine, &session_thread(session)->cpu, .frame = session_frame(session)};
}

Style session_style(const Session *session) {
    return (Style){session->machine, &session_thread(session)->cpu, session->out, .colour = session->colour};
}

bool complain(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) out_of_memory();
    va_end(arguments);
    fflush(session->out);
    put_line(text, session->errors);
    free(text);
    return false;
}

void show_frame_source(Session *session, const StackFrame *frame) {
    SourceLine line;
    if (!session->confined && stack_line(session->machine, frame, &line))
        print_source(&session->source_map, &line, line.number, line.number, 0, session->out);
}

void show_position(Session *session) {
    StackFrame frame = session_frame(session);
    if (frame.is_outer) frame = stack_innermost(&session_thread(session)->cpu);
    const Machine *machine = session->machine;
    Style style = session_style(session);
    uint32_t pc = style.cpu->reg[REG_PC];
    fprintf(session->out, "Packet %" PRIu64 ", ", machine->state.counters.packets);
    if (machine->state.threads_created > 1) fprintf(session->out, "thread %u, ", session_thread(session)->number);
    fprintf(session->out, "%s%s%s\n", paint(&style, COLOUR_PLACE),
            (frame.inlined ? place_frame(machine, &frame) : place_code(machine, pc)).text, paint(&style, COLOUR_PLAIN));
    show_frame_source(session, &frame);
    fputs("=> ", session->out);
    print_packet_at(&style, pc);
    session->next_line = 0;
}
