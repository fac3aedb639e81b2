#include "debugger/commands/printing.h"

#include "debugger/values/linespec.h"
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

bool evaluate_count(Session *session, const char *text, uint64_t *count) {
    *count = 1;
    return (!*text || evaluate_number(session, text, count)) &&
           ((int64_t)*count > 0 || complain(session, "The count must be at least 1."));
}

bool evaluate_place(Session *session, const char *text, StackFrame *place) {
    Scope scope = session_scope(session);
    CodePlaces places;
    *place = scope.frame;
    if (!*text) return true;
    if (!linespec_places(&scope, text, AFTER_PROLOGUES, &places)) return complain(session, "%s", scope.error);
    *place = (StackFrame){.real.pc = places.addresses[0], .inlined = places.levels[0]};
    return true;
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
    Scope scope = session_scope(session);
    uint8_t missing[MAX_SCATTERED_BYTES];
    Lookup lookup = is_in_pieces(value) ? read_pieces(&scope, value, bytes, missing) : LOOKUP_FOUND;
    if (lookup == LOOKUP_FOUND && (!location.space || location_read(scope.cpu, location, bytes))) return bytes;
    if (lookup != LOOKUP_FOUND)
        complain(session, "%s %s.", type_is_scalar(&value->type) ? "That" : "Part of that", lookup_explanation(lookup));
    else if (location.space == SPACE_MEMORY)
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

// What is left of a struct or an array is worth seeing.
static bool is_shown_in_part(const Value *value) { return is_in_pieces(value) && !type_is_scalar(&value->type); }

static void print_in_part(Style style, const Scope *scope, const Value *value) {
    uint8_t *bytes = allocated(malloc(2 * (size_t)value->location.size + 1)), *missing = bytes + value->location.size;
    read_pieces(scope, value, bytes, missing);
    style.missing = missing;
    print_value(&style, value, bytes, NULL);
    free(bytes);
}

Lookup print_quietly(Session *session, const Scope *scope, const Value *value) {
    Style style = session_style(session);
    if (type_is(&value->type, BASE_UNKNOWN) || value->location.size > MAX_VALUE_BYTES) return LOOKUP_UNSUPPORTED;
    if (is_shown_in_part(value)) return print_in_part(style, scope, value), LOOKUP_FOUND;
    uint8_t *bytes = malloc(value->location.size + sizeof value->bits), missing[sizeof value->bits];
    if (!bytes) return LOOKUP_UNREADABLE;
    Lookup lookup = is_in_pieces(value)                                 ? read_pieces(scope, value, bytes, missing)
                    : location_read(scope->cpu, value->location, bytes) ? LOOKUP_FOUND
                                                                        : LOOKUP_UNREADABLE;
    if (lookup == LOOKUP_FOUND) print_value(&style, value, bytes, NULL);
    free(bytes);
    return lookup;
}

bool print_expression(Session *session, const char *text, bool labelled) {
    Style style = session_style(session);
    Value value;
    if (!take_format(session, &text, &style.format) || !evaluate(session, &text, true, &value)) return false;
    if (type_is(&value.type, BASE_UNKNOWN)) return complain(session, UNKNOWN_TYPE_ERROR);
    if (is_shown_in_part(&value)) {
        Scope scope = session_scope(session);
        if (labelled) put_string(text, SYNTAX_LINE, session->out), fputs(" = ", session->out);
        print_in_part(style, &scope, &value);
        return fputc('\n', session->out), true;
    }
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
