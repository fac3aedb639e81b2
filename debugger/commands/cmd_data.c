// The commands that show, save and change values.
#include "debugger/commands/commands.h"

#include "debugger/control/packets.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { MAX_VALUE_BYTES = 1 << 30 };

static bool evaluate(Session *session, const char **text, bool whole, Value *value) {
    Scope scope = session_scope(session);
    return (whole ? expression_value(&scope, *text, value) : expression_prefix(&scope, text, value)) ||
           complain(session, "%s", scope.error);
}

// Room for the value's bytes. These two give what the caller must free, or NULL after a complaint.
static uint8_t *allocate_for(Session *session, const Value *value) {
    uint32_t size = value->location.size;
    uint8_t *bytes = size <= MAX_VALUE_BYTES ? malloc(size + sizeof value->bits) : NULL;
    if (size > MAX_VALUE_BYTES)
        complain(session, "That is more than the limit of %d MB.", MAX_VALUE_BYTES >> 20);
    else if (!bytes)
        complain(session, "The host has no memory for %u bytes.", size);
    return bytes;
}

static uint8_t *read_value(Session *session, const Value *value) {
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

static bool take_format(Session *session, const char **text, char *format) {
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
    uint8_t *bytes = read_value(session, &value), before[2 * MAX_VECTOR_BYTES];
    if (!bytes) return false;
    bool has_before = value.location.space == SPACE_REGISTERS && is_vector_register(value.location.reg) &&
                      value.location.size <= sizeof before && location_read(&session->previous, value.location, before);
    if (labelled) fprintf(session->out, "%s = ", text);
    print_value(&style, &value, bytes, has_before ? before : NULL);
    if (value.is_register && !style.format && reg_is_general(value.location.reg) && value.location.reg < REG_SP)
        fprintf(session->out, " (%" PRId64 ")", (int64_t)number_from_bytes(&value.type, bytes));
    fputc('\n', session->out);
    free(bytes);
    return true;
}

bool command_print(Session *session, const char *text) { return print_expression(session, text, false); }

static bool show_display(Session *session, const Display *display) {
    fprintf(session->out, "%u: ", display->number);
    return print_expression(session, display->text, true);
}

void show_displays(Session *session) {
    FILE *errors = session->errors;
    session->errors = session->out; // a local that is out of scope is no error
    for (const Display *display = session->displays; display; display = display->next) show_display(session, display);
    session->errors = errors;
}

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
    if (!take_word(&text, "var")) take_word(&text, "variable");
    if (!evaluate(session, &text, false, &target)) return false;
    if (*text != '=') return complain(session, "Usage: set EXPR = EXPR");
    if (!target.location.space) return complain(session, "Only a register, a variable or memory can be set.");
    Type lane = target.type;
    while (type_is_array(&lane)) lane = type_inside(lane);
    if (type_is(&lane, BASE_RECORD)) return complain(session, "Set one member at a time.");
    Scope scope = session_scope(session);
    uint64_t bits, size = type_size(&lane);
    if (!expression_as(&scope, text + 1, &lane, &bits)) return complain(session, "%s", scope.error);
    uint8_t *bytes = allocate_for(session, &target);
    if (!bytes) return false;
    for (uint32_t at = 0; at < target.location.size; at++) bytes[at] = bits >> 8 * (at % size);
    Moment now = control_now(session->control), latest = session->control->latest;
    bool written = control_write(session->control, session_thread(session), target.location, bytes);
    free(bytes);
    if (written && now < latest)
        fprintf(session->out,
                "The past has changed, so the future up to packet %" PRIu64
                " is dropped. What it did to files stays done.\n",
                moment_packet(latest));
    return written || complain(session, "Cannot write there.");
}

// Moves *text past a file's name, which may be in double quotes. The caller frees it.
static char *take_path(const char **text) {
    bool quoted = **text == '"';
    size_t length = strcspn(*text + quoted, quoted ? "\"" : " \t");
    char *path = allocated(strndup(*text + quoted, length));
    *text += quoted + length;
    *text = skip_blanks(*text + (**text == '"'));
    return path;
}

static bool write_file(Session *session, const char *path, const char *header, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "we");
    bool written = file && fputs(header, file) >= 0 && fwrite(bytes, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !written) return complain(session, "Cannot write %s: %s.", path, strerror(errno));
    fprintf(session->out, "Wrote %zu bytes to %s.\n", strlen(header) + size, path);
    return true;
}

bool command_dump(Session *session, const char *text) {
    char *path = take_path(&text);
    Value value;
    uint8_t *bytes = evaluate(session, &text, true, &value) ? read_value(session, &value) : NULL;
    bool written = bytes && write_file(session, path, "", bytes, type_size(&value.type));
    free(bytes);
    free(path);
    return written;
}

static double brightness(const Type *lane, const uint8_t *bytes) {
    uint64_t number = number_from_bytes(lane, bytes);
    if (type_is(lane, BASE_FLOAT)) return float_from_bits(number, lane->base_size);
    return type_is(lane, BASE_SIGNED) ? (double)(int64_t)number : (double)number;
}

// In place. Unsigned bytes stay as they are; other lanes go from black at the least to white at the greatest.
static void make_grey(const Type *lane, uint8_t *bytes, size_t count) {
    size_t size = type_size(lane);
    if (size == 1 && type_is(lane, BASE_UNSIGNED)) return;
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double value = brightness(lane, bytes + i * size);
        if (isfinite(value)) least = fmin(least, value), greatest = fmax(greatest, value);
    }
    for (size_t i = 0; i < count; i++) {
        double share = (brightness(lane, bytes + i * size) - least) / (greatest - least);
        bytes[i] = share > 0 ? (uint8_t)lround(fmin(share, 1) * UINT8_MAX) : 0;
    }
}

static bool write_picture(Session *session, const char *path, const char *text) {
    Value value;
    if (!evaluate(session, &text, false, &value)) return false;
    Type lane = value.type;
    uint64_t width = 0;
    for (; type_is_array(&lane); lane = type_inside(lane)) width = type_length(&lane);
    if (!width || type_is(&lane, BASE_RECORD))
        return complain(session, "That is no array of numbers. Try: *(char *)ADDRESS@LENGTH");
    if (*text && *text != ',') return complain(session, "Usage: picture FILE EXPR[, WIDTH]");
    if (*text && !evaluate_number(session, text + 1, &width)) return false;
    uint64_t count = type_size(&value.type) / type_size(&lane);
    if (!width || count % width)
        return complain(session, "Its %" PRIu64 " pixels do not make whole rows of that width.", count);
    uint8_t *bytes = read_value(session, &value);
    if (!bytes) return false;
    char header[64];
    snprintf(header, sizeof header, "P5\n%" PRIu64 " %" PRIu64 "\n255\n", width, count / width);
    make_grey(&lane, bytes, count);
    bool written = write_file(session, path, header, bytes, count);
    free(bytes);
    return written;
}

bool command_picture(Session *session, const char *text) {
    char *path = take_path(&text);
    bool written = write_picture(session, path, text);
    free(path);
    return written;
}
