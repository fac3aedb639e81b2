#include "debugger/control/source.h"

#include "debugger/values/suggest.h"
#include "sim/core/symbolizer.h"
#include "base/allocate.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

const SourceLine *machine_line_at(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    return image ? line_at(image, address) : NULL;
}

uint32_t after_prologue(const Machine *machine, uint32_t function) {
    const Symbol *symbol = machine_symbol_at(machine, function);
    const SourceLine *row = machine_line_at(machine, function);
    if (!symbol || !row || symbol->address != function) return function;
    Image *image = machine_image_at(machine, function);
    if (is_optimised(image, function)) return function; // its prologue may be bypassed, or end inside a loop
    size_t count;
    const SourceLine *rows = lines_all(image, &count);
    for (; row < rows + count && row->address - function < symbol->size; row++)
        if (row->ends_prologue) return row->address;
    return function;
}

__attribute__((format(printf, 2, 3))) static unsigned refuse(Scope *scope, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scope->error, sizeof scope->error, format, arguments);
    va_end(arguments);
    return 0;
}

static bool is_in_file(const SourceLine *row, const char *name) {
    if (!row->number || !row->starts_statement) return false;
    size_t length = strlen(name), whole = strlen(row->file);
    return length <= whole && !strcmp(row->file + whole - length, name) &&
           (length == whole || row->file[whole - length - 1] == '/');
}

// One address for each block that has code of the line.
static unsigned addresses_in(Image *image, const char *file, unsigned line, uint32_t *addresses, unsigned room) {
    size_t count;
    const SourceLine *rows = lines_all(image, &count);
    uint64_t blocks[room];
    unsigned found = 0, best = 0;
    for (const SourceLine *row = rows; row < rows + count; row++)
        if (is_in_file(row, file) && row->number >= line && (!best || row->number < best)) best = row->number;
    for (const SourceLine *row = rows; row < rows + count && found < room; row++) {
        if (row->number != best || !is_in_file(row, file)) continue;
        bool repeats = false;
        blocks[found] = block_identity(image, row->address);
        for (unsigned i = 0; i < found; i++) repeats |= blocks[i] == blocks[found];
        if (!repeats) addresses[found++] = row->address;
    }
    return found;
}

static unsigned line_addresses(Scope *scope, const char *file, unsigned line, uint32_t *addresses, unsigned room) {
    const Machine *machine = scope->machine;
    Suggestion suggestion = suggestion_for(file);
    bool has_lines = false;
    for (unsigned i = 0; i < machine->image_count; i++) {
        unsigned found = addresses_in(machine->images[i], file, line, addresses, room);
        for (unsigned n = 0; n < found; n++) addresses[n] = after_prologue(machine, addresses[n]);
        if (found) return found;
        size_t count;
        const SourceLine *rows = lines_all(machine->images[i], &count);
        for (size_t n = 0; n < count; n++) {
            if (is_in_file(&rows[n], file)) return refuse(scope, "%s has no code from line %u on.", file, line);
            if (rows[n].file && (!n || rows[n].file != rows[n - 1].file))
                suggestion_consider(&suggestion, basename(rows[n].file));
        }
        has_lines |= count > 0;
    }
    if (!has_lines) return refuse(scope, "The program has no line information. Compile it with -g.");
    return refuse(scope, "No source file \"%s\".%s", file, suggestion.text);
}

static bool is_line_number(const char *text) { return *text && *text != '0' && !text[strspn(text, "0123456789")]; }

static unsigned line_number(const char *text) {
    unsigned long number = strtoul(text, NULL, 10);
    return number < INT32_MAX ? number : INT32_MAX;
}

// Packets can be told apart only from the start of their function.
static uint32_t packet_start(const Scope *scope, uint32_t address) {
    const Symbol *function = machine_symbol_at(scope->machine, address);
    uint32_t word, start = address & -4U;
    while (function && start > function->address && address - start < 4 * (PACKET_MAX_WORDS - 1) &&
           location_read(scope->cpu, memory_location(start - 4, 4), &word) && !word_ends_packet(word))
        start -= 4;
    return start;
}

unsigned code_addresses(Scope *scope, const char *text, uint32_t *addresses, unsigned room) {
    if (is_line_number(text)) {
        const SourceLine *here = machine_line_at(scope->machine, scope->pc), *in_main = NULL;
        const Symbol *start = symbol_named(scope->machine->images[0], "main");
        if (start) in_main = machine_line_at(scope->machine, start->address);
        if (in_main && !scope->machine->state.counters.packets) here = in_main;
        if (!here && !in_main) return refuse(scope, "There is no current source file. Say FILE:%s.", text);
        return line_addresses(scope, (here ?: in_main)->file, line_number(text), addresses, room);
    }
    const char *colon = strrchr(text, ':');
    if (colon && *text != '*' && is_line_number(colon + 1)) {
        char *file = allocated(strndup(text, colon - text));
        unsigned found = line_addresses(scope, file, line_number(colon + 1), addresses, room);
        free(file);
        return found;
    }
    for (unsigned i = 0; i < scope->machine->image_count; i++) { // its name may be no C name, or a local's too
        const Symbol *symbol = symbol_named(scope->machine->images[i], text);
        if (!symbol) continue;
        if (symbol->kind == SYMBOL_VARIABLE) return refuse(scope, "\"%s\" is a variable. Try: watch %s", text, text);
        addresses[0] = after_prologue(scope->machine, symbol->address);
        return 1;
    }
    uint64_t number;
    if (!expression_number(scope, text + (*text == '*'), &number)) return 0;
    addresses[0] = packet_start(scope, number);
    if (addresses[0] == (uint32_t)number) return 1;
    return refuse(scope, "0x%08x is inside the packet at %s.", (uint32_t)number,
                  place_value(scope->machine, addresses[0]).text);
}

// A damaged file may name a device or a pipe.
static FILE *open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOMEM) out_of_memory();
    return file;
}

static FILE *open_source(const SourceLine *row) {
    char path[PATH_MAX];
    bool is_relative = *row->file != '/' && row->directory;
    snprintf(path, sizeof path, "%s%s%s", is_relative ? row->directory : "", is_relative ? "/" : "", row->file);
    return open_regular(path) ?: open_regular(basename(row->file));
}

bool print_source(const SourceLine *row, unsigned first, unsigned last, unsigned marked, FILE *out) {
    FILE *file = open_source(row);
    if (!file) return false;
    char *line = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    while (number < last && getline(&line, &capacity, file) >= 0) {
        if (++number < first) continue;
        line[strcspn(line, "\r\n")] = '\0';
        for (char *at = line; *at; at++)
            if (iscntrl((unsigned char)*at) && *at != '\t') *at = '?';
        fprintf(out, "%s%-5u %s\n",
                !marked            ? ""
                : number == marked ? "=> "
                                   : "   ",
                number, number == 1 ? without_byte_order_mark(line) : line);
    }
    if (number < last && !feof(file) && errno == ENOMEM) out_of_memory();
    free(line);
    fclose(file);
    return number >= first;
}
