// The commands that ask what the program's symbols and debug information say.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "debugger/values/lines.h"
#include "debugger/values/linespec.h"
#include "debugger/values/type_names.h"
#include "sim/core/symbolizer.h"
#include "loader/sections.h"
#include "base/escape.h"

static bool show_type(Session *session, const char *text, bool in_full) {
    Scope scope = session_scope(session);
    Type type;
    bool is_type_name;
    if (!expression_type(&scope, text, &type, &is_type_name)) return complain(session, "%s", scope.error);
    fputs("type = ", session->out);
    print_type(session->machine, &type,
               in_full        ? TYPE_IN_FULL
               : is_type_name ? TYPE_BEHIND_TYPEDEF
                              : TYPE_AS_DECLARED,
               session->out);
    fputc('\n', session->out);
    return true;
}

bool command_whatis(Session *session, const char *text) { return show_type(session, text, false); }
bool command_ptype(Session *session, const char *text) { return show_type(session, text, true); }

bool command_info_symbol(Session *session, const char *text) {
    uint64_t number;
    if (!evaluate_number(session, text, &number)) return false;
    uint32_t address = number;
    Image *image = machine_image_at(session->machine, address);
    const Symbol *symbol = image ? symbol_at(image, address) : NULL;
    if (!symbol) return complain(session, "No symbol covers 0x%08x.", address);
    put_string(symbol_readable_name(symbol), SYNTAX_LINE, session->out);
    if (address != symbol->address) fprintf(session->out, " + %u", address - symbol->address);
    if (symbol->section) {
        fputs(" in section ", session->out);
        put_string(image_section_name(image, symbol->section), SYNTAX_LINE, session->out);
    }
    if (image != session->machine->images[0]) {
        fputs(" of ", session->out);
        put_string(image->path, SYNTAX_LINE, session->out);
    }
    fputc('\n', session->out);
    return true;
}

// The run of rows around the address that all have its line.
static bool show_line_around(Session *session, uint32_t address) {
    const Machine *machine = session->machine;
    const SourceLine *first = machine_line_at(machine, address), *last = first;
    if (!first) return complain(session, "There is no line information for %s.", place_value(machine, address).text);
    size_t count;
    const SourceLine *rows = lines_all(machine_image_at(machine, address), &count);
    while (first > rows && is_same_line(first, first - 1)) first--;
    while (last + 1 < rows + count && is_same_line(first, last)) last++;
    fprintf(session->out, "Line %u of \"", first->number);
    put_string(first->file, SYNTAX_LINE, session->out);
    fprintf(session->out, "\" starts at %s and ends at %s.\n", place_value(machine, first->address).text,
            place_value(machine, last->address).text);
    session->next_address = first->address;
    return true;
}

bool command_info_line(Session *session, const char *text) {
    Scope scope = session_scope(session);
    CodePlaces places = {.count = 1, .addresses = {scope_pc(&scope)}};
    if (*text && !linespec_places(&scope, text, AT_ENTRY_POINTS, &places)) return complain(session, "%s", scope.error);
    for (unsigned i = 0; i < places.count; i++)
        if (!show_line_around(session, places.addresses[i])) return false;
    return true;
}
