#include "debugger/values/linespec.h"

#include "debugger/values/expression.h"
#include "debugger/values/lines.h"
#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "loader/functions.h"
#include "base/allocate.h"
#include "base/suggest.h"

#include <dwarf.h>
#include <stdarg.h>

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

// The same for all addresses in one block or one inlined copy of a function.
static const void *block_identity(const Machine *machine, uint32_t address) {
    Blocks blocks = blocks_around(machine, address);
    return blocks.count ? blocks.dies[blocks.count - 1].addr : NULL;
}

// One address for each block that has code of the line.
static unsigned addresses_in(const Machine *machine, Image *image, const char *file, unsigned line, uint32_t *addresses,
                             unsigned room) {
    size_t count;
    const SourceLine *rows = lines_all(image, &count);
    const void *blocks[room];
    unsigned found = 0, best = 0;
    for (const SourceLine *row = rows; row < rows + count; row++)
        if (is_in_file(row, file) && row->number >= line && (!best || row->number < best)) best = row->number;
    for (const SourceLine *row = rows; row < rows + count && found < room; row++) {
        if (row->number != best || !is_in_file(row, file)) continue;
        bool repeats = false;
        blocks[found] = block_identity(machine, row->address);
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
        unsigned found = addresses_in(machine, machine->images[i], file, line, addresses, room);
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

typedef struct Overloads {
    const Machine *machine;
    Image *image;
    const char *name;
    uint32_t *addresses;
    unsigned count, room;
} Overloads;

static void add_overload(void *context, Dwarf_Die *function) {
    Overloads *found = context;
    Qualifier qualifier = qualifier_of(function);
    Dwarf_Addr base, start, end;
    if (found->count < found->room && omitted_length(&qualifier, found->name) >= 0 &&
        dwarf_ranges(function, 0, &base, &start, &end) > 0 && !is_dropped_function(found->image, function))
        found->addresses[found->count++] = after_prologue(found->machine, start + found->image->bias);
}

// As in GDB, a C++ name stands for every function whose qualified name ends with it.
static unsigned overload_addresses(Overloads found) {
    for (unsigned i = 0; i < found.machine->image_count; i++) {
        found.image = found.machine->images[i];
        visit_definitions(found.machine, found.image, DW_TAG_subprogram, unqualified(found.name), add_overload, &found);
    }
    return found.count;
}

unsigned linespec_addresses(Scope *scope, const char *text, uint32_t *addresses, unsigned room) {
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
    unsigned overloads = overload_addresses((Overloads){scope->machine, NULL, text, addresses, 0, room});
    if (overloads) return overloads;
    uint64_t number;
    if (!expression_number(scope, text + (*text == '*'), &number)) return 0;
    const Symbol *function = machine_symbol_at(scope->machine, number); // packets can be told apart only from its start
    addresses[0] = function ? packet_start(scope->cpu, number, function->address) : number & -4U;
    if (addresses[0] == (uint32_t)number) return 1;
    return refuse(scope, "0x%08x is inside the packet at %s.", (uint32_t)number,
                  place_value(scope->machine, addresses[0]).text);
}
