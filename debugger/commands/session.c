#include "debugger/commands/session.h"

#include "debugger/control/packets.h"
#include "debugger/control/source.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <inttypes.h>
#include <stdarg.h>

Session *session_create(Machine *machine, FILE *out, FILE *errors) {
    Session *session = allocated(aligned_alloc(_Alignof(Session), sizeof(Session)));
    *session = (Session){.machine = machine,
                         .control = control_create(machine),
                         .out = out,
                         .errors = errors,
                         .examine_format = 'x',
                         .examine_unit = 'w'};
    session->previous = machine_thread(machine)->cpu;
    return session;
}

void session_destroy(Session *session) {
    for (Display *display = session->displays, *next; display; display = next) {
        next = display->next;
        free(display);
    }
    control_destroy(session->control);
    free(session->repeat);
    free(session);
}

Thread *session_thread(const Session *session) {
    return thread_numbered(session->machine, session->thread) ?: machine_thread(session->machine);
}

Scope session_scope(const Session *session) { return scope_of(session->machine, session_thread(session)); }

Style session_style(const Session *session) {
    return (Style){session->machine, &session_thread(session)->cpu, session->out, 0, session->colour};
}

bool complain(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(session->out);
    vfprintf(session->errors, format, arguments);
    fputc('\n', session->errors);
    va_end(arguments);
    return false;
}

void show_position(Session *session) {
    const Machine *machine = session->machine;
    Style style = session_style(session);
    uint32_t pc = style.cpu->reg[REG_PC];
    fprintf(session->out, "Packet %" PRIu64 ", ", machine->state.counters.packets);
    if (machine->state.threads_created > 1) fprintf(session->out, "thread %u, ", session_thread(session)->number);
    fprintf(session->out, "%s%s%s\n", paint(&style, COLOUR_PLACE), place_code(machine, pc).text,
            paint(&style, COLOUR_PLAIN));
    const SourceLine *line = machine_line_at(machine, pc);
    if (line) print_source(line, line->number, line->number, 0, session->out);
    fputs("=> ", session->out);
    print_packet_at(&style, pc);
    session->next_line = 0;
}
