#include "debugger/commands/session.h"

#include "debugger/commands/packets.h"
#include "debugger/commands/source.h"
#include "debugger/values/lines.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <inttypes.h>
#include <stdarg.h>

static bool never(void) { return false; }

Session *session_create(Machine *machine, FILE *out, FILE *errors) {
    static const DebugOptions defaults = {.must_end = never};
    Session *session = allocated(malloc(sizeof(Session)));
    *session = (Session){.machine = machine,
                         .control = control_create(machine),
                         .options = &defaults,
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
    free(session->repeat);
    free(session);
}

Scope session_scope(const Session *session) { return scope_of(session->machine, session_thread(session)); }

Style session_style(const Session *session) {
    return (Style){session->machine, &session_thread(session)->cpu, session->out, 0, session->colour};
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

void show_position(Session *session) {
    const Machine *machine = session->machine;
    Style style = session_style(session);
    uint32_t pc = style.cpu->reg[REG_PC];
    fprintf(session->out, "Packet %" PRIu64 ", ", machine->state.counters.packets);
    if (machine->state.threads_created > 1) fprintf(session->out, "thread %u, ", session_thread(session)->number);
    fprintf(session->out, "%s%s%s\n", paint(&style, COLOUR_PLACE), place_code(machine, pc).text,
            paint(&style, COLOUR_PLAIN));
    const SourceLine *line = machine_line_at(machine, pc);
    if (line && !session->confined) print_source(line, line->number, line->number, 0, session->out);
    fputs("=> ", session->out);
    print_packet_at(&style, pc);
    session->next_line = 0;
}
