#include "sim/core/symbolizer.h"

#include "loader/demangle.h"
#include "loader/lines.h"
#include "base/escape.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum { READABLE_BYTES = 120, SYMBOL_BYTES = 300, FILE_BYTES = 160 };

__attribute__((format(printf, 2, 3))) static void append(Place *place, const char *format, ...) {
    char *end = strchr(place->text, '\0');
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, place->text + sizeof place->text - end, format, arguments);
    va_end(arguments);
}

// Names come from the file, so they may be of any length and hold bytes that a terminal would obey.
static void append_name(Place *place, const char *name, size_t most) {
    size_t used = strlen(place->text);
    copy_escaped(place->text + used, MIN(most + 1, sizeof place->text - used), name, SYNTAX_LINE);
}

static void append_symbol(Place *place, const Symbol *symbol) {
    Demangled buffer;
    append_name(place, abbreviate(symbol_readable_name(symbol), READABLE_BYTES, &buffer), SYMBOL_BYTES);
}

const Symbol *machine_symbol_at(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    return image ? symbol_at(image, address) : NULL;
}

const SourceLine *machine_line_near(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    if (!image) return NULL;
    const Symbol *function = symbol_at(image, address);
    return line_at(image, address) ?: function ? line_before(image, address, function->address) : NULL;
}

static void append_file_and_line(Place *place, const SourceLine *line) {
    append_name(place, basename(line->file), FILE_BYTES);
    append(place, ":%u", line->number);
}

static bool append_line(Place *place, const Machine *machine, uint32_t address) {
    const SourceLine *line = machine_line_near(machine, address);
    if (!line) return false;
    append(place, " %s ", line_at(machine_image_at(machine, address), address) ? "at" : "near");
    append_file_and_line(place, line);
    return true;
}

Place place_symbol(const Machine *machine, uint32_t address) {
    Place place = {""};
    const Symbol *symbol = machine_symbol_at(machine, address);
    if (!symbol) return place;
    uint32_t offset = address - symbol->address;
    append_symbol(&place, symbol);
    if (offset) append(&place, offset < 10 ? "+%u" : "+%#x", offset);
    return place;
}

Place place_value(const Machine *machine, uint32_t address) {
    Place place = {""}, symbol = place_symbol(machine, address);
    append(&place, "0x%08x", address);
    if (*symbol.text) append(&place, " <%s>", symbol.text);
    return place;
}

Place place_code(const Machine *machine, uint32_t address) {
    Place place = place_value(machine, address);
    append_line(&place, machine, address);
    return place;
}

Place place_caller(const Machine *machine, uint32_t address) {
    const Symbol *symbol = machine_symbol_at(machine, address);
    if (!symbol) return place_code(machine, address);
    Place place = {""};
    append_symbol(&place, symbol);
    return append_line(&place, machine, address) ? place : place_symbol(machine, address);
}

Place place_line(const Machine *machine, uint32_t address) {
    const SourceLine *line = machine_line_near(machine, address);
    Place place = line ? (Place){""} : place_symbol(machine, address);
    if (line) append_file_and_line(&place, line);
    return *place.text ? place : place_value(machine, address);
}

static bool name_target(void *machine, uint32_t address, char *text, size_t size) {
    Place symbol = place_symbol(machine, address);
    return *symbol.text && (size_t)snprintf(text, size, "%s", symbol.text) < size;
}

TargetNamer place_namer(const Machine *machine) { return (TargetNamer){name_target, (void *)machine}; }
