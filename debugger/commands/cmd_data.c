// The commands that show and change values.
#include "debugger/commands/commands.h"

#include "debugger/commands/packets.h"
#include "debugger/commands/printing.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <ctype.h>
#include <inttypes.h>

bool command_print(Session *session, const char *text) { return print_expression(session, text, false); }

bool command_display(Session *session, const char *text) {
    const char *expression = text;
    Scope scope = session_scope(session);
    Value value;
    scope.dry = true;
    if (*text) {
        if (!take_format(session, &expression, &(char){0})) return false;
        if (!expression_value(&scope, expression, &value)) return complain(session, "%s", scope.error);
        Display *display = allocated(calloc(1, sizeof *display + strlen(text) + 1)), **last = &session->displays;
        display->number = ++session->last_display;
        memcpy(display->text, text, strlen(text) + 1);
        while (*last) last = &(*last)->next;
        return show_display(session, *last = display);
    }
    show_displays(session);
    return true;
}

bool command_undisplay(Session *session, const char *text) {
    uint64_t number = 0;
    bool found = !*text;
    if (*text && !evaluate_number(session, text, &number)) return false;
    for (Display **link = &session->displays, *display; (display = *link);) {
        if (*text && display->number != number) {
            link = &display->next;
            continue;
        }
        *link = display->next;
        free(display);
        found = true;
    }
    return found || complain(session, "No display has the number %s.", text);
}

static const char UNITS[] = "bhwg";

static bool examine_line(Session *session, Style style, uint64_t *left) {
    uint32_t *address = &session->next_address, size = 1U << (strchr(UNITS, session->examine_unit) - UNITS);
    if (style.format == 'c' || style.format == 's') size = 1;
    if (style.format == 'a' || (style.format == 'f' && size < 4)) size = 4;
    uint64_t count = strchr("si", style.format) ? 1 : size >= 4 ? 16 / size : 8;
    if (count > *left) count = *left;
    Type unit = base_type(style.format == 'd' ? BASE_SIGNED : BASE_UNSIGNED, size);
    Value line = value_at(type_around(unit, count), memory_location(*address, 0));
    uint8_t *bytes = read_value(session, &line);
    if (!bytes) return false;
    fprintf(session->out, "%s:", place_value(session->machine, *address).text);
    for (uint64_t i = 0; i < count; i++) {
        fputs("  ", session->out);
        if (style.format == 'i') {
            *address = print_packet_at(&style, *address) ?: *address + 4;
        } else if (style.format == 's') {
            *address += print_string(&style, *address);
        } else {
            print_value(&style, &(Value){.type = unit}, bytes + i * size, NULL);
            *address += size;
        }
    }
    if (style.format != 'i') fputc('\n', session->out);
    free(bytes);
    *left -= count;
    return true;
}

bool command_examine(Session *session, const char *text) {
    uint64_t count = 1, address = session->next_address;
    char format = session->examine_format, unit = session->examine_unit;
    if (*text == '/') {
        if (isdigit((unsigned char)*++text)) count = strtoull(text, (char **)&text, 10);
        for (; isalpha((unsigned char)*text); text++) {
            if (!strchr(FORMAT_LETTERS "i", *text) && !strchr(UNITS, *text))
                return complain(session, "A format is one of the letters %si, and a unit one of %s.", FORMAT_LETTERS,
                                UNITS);
            *(strchr(UNITS, *text) ? &unit : &format) = *text;
        }
    }
    if (*text && !session->repeating && !evaluate_number(session, text, &address)) return false;
    session->next_address = address;
    session->examine_format = format;
    session->examine_unit = unit;
    Style style = session_style(session);
    style.format = format;
    while (count && !host_take_interrupt(session->machine->host))
        if (!examine_line(session, style, &count)) return false;
    return true;
}

bool command_set(Session *session, const char *text) {
    Value target;
    if (take_word(&text, "follow-fork-mode")) return command_follow_fork_mode(session, text);
    if (take_word(&text, "substitute-path")) return command_substitute_path(session, text);
    if (!take_word(&text, "var")) take_word(&text, "variable");
    if (!evaluate(session, &text, false, &target)) return false;
    if (*text != '=') return complain(session, "Usage: set EXPR = EXPR");
    if (is_in_pieces(&target)) return complain(session, NOT_IN_ONE_PLACE);
    if (!target.location.space) return complain(session, "Only a register, a variable or memory can be set.");
    Type lane = target.type;
    while (type_is_array(&lane)) lane = type_inside(lane);
    if (type_is(&lane, BASE_RECORD)) return complain(session, "Set one member at a time.");
    if (type_is(&lane, BASE_UNKNOWN)) return complain(session, UNKNOWN_TYPE_ERROR);
    Scope scope = session_scope(session);
    uint64_t bits, size = type_size(&lane);
    if (!expression_as(&scope, text + 1, &lane, &bits)) return complain(session, "%s", scope.error);
    uint8_t *bytes = allocate_for(session, &target);
    if (!bytes) return false;
    for (uint32_t at = 0; at < target.location.size; at++) bytes[at] = bits >> 8 * (at % size);
    Moment now = control_now(session->control), latest = session->control->latest;
    bool written = control_write(session->control, target.location, bytes);
    free(bytes);
    if (written && now < latest)
        fprintf(session->out,
                "The past has changed, so the future up to packet %" PRIu64
                " is dropped. What it did to files stays done.\n",
                moment_packet(latest));
    return written || complain(session, "Cannot write there.");
}
