#include "debugger/commands/printing.h"

#include "base/allocate.h"
#include "base/escape.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_VALUE_BYTES = 1 << 30 };

bool evaluate(Session *session, const char **text, bool whole, Value *value) {
    Scope scope = session_scope(session);
    return (whole ? expression_value(&scope, *text, value) : expression_prefix(&scope, text, value)) ||
           complain(session, "%s", scope.error);
}

bool evaluate_number(Session *session, const char *text, uint64_t *number) {
    Scope scope = session_scope(session);
    return expression_number(&scope, text, number) || complain(session, "%s", scope.error);
}

uint8_t *allocate_for(Session *session, const Value *value) {
    uint32_t size = value->location.size;
    uint8_t *bytes = size <= MAX_VALUE_BYTES ? malloc(size + sizeof value->bits) : NULL;
    if (size > MAX_VALUE_BYTES)
        complain(session, "That is more than the limit of %d MB.", MAX_VALUE_BYTES >> 20);
    else if (!bytes)
        complain(session, "The host has no memory for %u bytes.", size);
    return bytes;
}

uint8_t *read_value(Session *session, const Value *value) {
    Location location = value->location;
    uint8_t *bytes = allocate_for(session, value);
    if (!bytes) return NULL;
    memcpy(bytes, &value->bits, sizeof value->bits);
    if (!location.space || location_read(&session_thread(session)->cpu, location, bytes)) return bytes;
    if (location.space == SPACE_MEMORY)
        complain(session, "Cannot read %u byte%s at 0x%08x.", location.size, location.size == 1 ? "" : "s",
                 location.offset);
    else
        complain(session, "That goes past the last register.");
    free(bytes);
    return NULL;
}

bool take_format(Session *session, const char **text, char *format) {
    if (**text != '/') return true;
    *format = (*text)[1];
    if (!*format || !strchr(FORMAT_LETTERS, *format) || isalnum((unsigned char)(*text)[2]))
        return complain(session, "A format is one of the letters %s.", FORMAT_LETTERS);
    *text = skip_blanks(*text + 2);
    return true;
}

bool print_expression(Session *session, const char *text, bool labelled) {
    Style style = session_style(session);
    Value value;
    if (!take_format(session, &text, &style.format) || !evaluate(session, &text, true, &value)) return false;
    if (type_is(&value.type, BASE_UNKNOWN)) return complain(session, UNKNOWN_TYPE_ERROR);
    uint8_t *bytes = read_value(session, &value), before[2 * MAX_VECTOR_BYTES];
    if (!bytes) return false;
    bool has_before = value.location.space == SPACE_REGISTERS && is_vector_register(value.location.reg) &&
                      value.location.size <= sizeof before &&
                      location_read(&session->control->previous, value.location, before);
    if (labelled) put_string(text, SYNTAX_LINE, session->out), fputs(" = ", session->out);
    print_value(&style, &value, bytes, has_before ? before : NULL);
    if (value.is_register && !style.format && reg_is_general(value.location.reg) && value.location.reg < REG_SP)
        fprintf(session->out, " (%" PRId64 ")", (int64_t)number_from_bytes(&value.type, bytes));
    fputc('\n', session->out);
    free(bytes);
    return true;
}

bool show_display(Session *session, const Display *display) {
    fprintf(session->out, "%u: ", display->number);
    return print_expression(session, display->text, true);
}

void show_displays(Session *session) {
    FILE *errors = session->errors;
    session->errors = session->out; // a local that is out of scope is no error
    for (const Display *display = session->displays; display; display = display->next) show_display(session, display);
    session->errors = errors;
}
