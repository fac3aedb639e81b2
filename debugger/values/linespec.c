#include "debugger/values/linespec.h"

#include "debugger/values/expression.h"
#include "debugger/values/lines.h"
#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "loader/debug_link.h"
#include "loader/demangle.h"
#include "loader/functions.h"
#include "base/allocate.h"
#include "base/suggest.h"

#include <dwarf.h>
#include <stdarg.h>

__attribute__((format(printf, 2, 3))) static bool refuse(Scope *scope, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scope->error, sizeof scope->error, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_in_file(const SourceLine *row, const char *name) {
    if (!row->number || !row->starts_statement) return false;
    size_t length = strlen(name), whole = strlen(row->file);
    return length <= whole && !strcmp(row->file + whole - length, name) &&
           (length == whole || row->file[whole - length - 1] == '/');
}

typedef struct Search {
    Scope *scope;
    const Machine *machine;
    FunctionStart start;
    CodePlaces *places;
    bool overflows;
    Image *image;     // that is being searched
    const char *name; // of the function that is wanted
} Search;

static void add_place(Search *search, uint32_t address, unsigned level) {
    CodePlaces *places = search->places;
    for (unsigned i = 0; i < places->count; i++)
        if (places->addresses[i] == address) return;
    search->overflows |= places->count == MAX_CODE_PLACES;
    if (search->overflows) return;
    places->addresses[places->count] = address;
    places->levels[places->count++] = level;
}

static uint32_t past_prologue(const Search *search, uint32_t address) {
    return search->start == AFTER_PROLOGUES ? after_prologue(search->machine, address) : address;
}

// The same for all addresses in one block or one inlined copy of a function.
static const void *block_identity(const Machine *machine, uint32_t address) {
    Blocks blocks = blocks_around(machine, address);
    return blocks.count ? blocks.dies[blocks.count - 1].addr : NULL;
}

// One address for each block that has code of the line.
static void add_line(Search *search, const char *file, unsigned line) {
    size_t count;
    const SourceLine *rows = lines_all(search->image, &count);
    const void *blocks[MAX_CODE_PLACES + 1];
    unsigned found = 0, best = 0;
    for (const SourceLine *row = rows; row < rows + count; row++)
        if (is_in_file(row, file) && row->number >= line && (!best || row->number < best)) best = row->number;
    for (const SourceLine *row = rows; row < rows + count && found <= MAX_CODE_PLACES; row++) {
        if (row->number != best || !is_in_file(row, file)) continue;
        bool repeats = false;
        blocks[found] = block_identity(search->machine, row->address);
        for (unsigned i = 0; i < found; i++) repeats |= blocks[i] == blocks[found];
        if (!repeats) add_place(search, past_prologue(search, row->address), 0), found++;
    }
}

static bool find_line(Search *search, const char *file, unsigned line) {
    Scope *scope = search->scope;
    const Machine *machine = search->machine;
    Suggestion suggestion = suggestion_for(file);
    bool has_lines = false;
    for (unsigned i = 0; i < machine->image_count; i++) {
        search->image = machine->images[i];
        add_line(search, file, line);
        if (search->places->count) return true;
        size_t count;
        const SourceLine *rows = lines_all(machine->images[i], &count);
        for (size_t n = 0; n < count; n++) {
            if (is_in_file(&rows[n], file)) return refuse(scope, "%s has no code from line %u on.", file, line);
            if (rows[n].file && (!n || rows[n].file != rows[n - 1].file))
                suggestion_consider(&suggestion, basename(rows[n].file));
        }
        has_lines |= count > 0;
    }
    const char *missing = has_lines ? NULL : image_missing_debug_file(machine->images[0]);
    if (missing) return refuse(scope, "The program's debug information is in %s. Put that file beside it.", missing);
    if (!has_lines) return refuse(scope, "The program has no line information. Compile it with -g.");
    return refuse(scope, "No source file \"%s\".%s", file, suggestion.text);
}

static bool is_line_number(const char *text) { return *text && *text != '0' && !text[strspn(text, "0123456789")]; }

static unsigned line_number(const char *text) {
    unsigned long number = strtoul(text, NULL, 10);
    return number < INT32_MAX ? number : INT32_MAX;
}

static void add_function_at(Search *search, uint32_t entry) {
    uint32_t address = past_prologue(search, entry);
    Blocks blocks = blocks_around(search->machine, address);
    const Symbol *around = machine_symbol_at(search->machine, entry);
    bool is_label = around && around->address != entry;
    add_place(search, address, is_label ? 0 : inlined_after(&blocks, 1));
}

static bool find_start(const Search *search, Dwarf_Die *function, uint32_t *address) {
    Qualifier qualifier = qualifier_of(function);
    Dwarf_Addr base, start, end;
    if (omitted_length(&qualifier, search->name) < 0 || dwarf_ranges(function, 0, &base, &start, &end) <= 0 ||
        is_dropped_function(search->image, function))
        return false;
    *address = start + search->image->bias;
    return true;
}

static void add_definition(void *context, Dwarf_Die *function) {
    uint32_t address;
    if (find_start(context, function, &address)) add_function_at(context, address);
}

static void add_inlined_copy(void *context, Dwarf_Die *copy) {
    Search *search = context;
    uint32_t address;
    if (!find_start(search, copy, &address)) return;
    Blocks blocks = blocks_around(search->machine, address);
    for (unsigned i = 0; i < blocks.count; i++)
        if (blocks.dies[i].addr == copy->addr) add_place(search, address, inlined_after(&blocks, i));
}

// As in GDB, a C++ name stands for every function whose qualified name ends with it. What the file calls by just that
// name comes first, and copies that are inlined come last.
static void add_functions(Search *search) {
    size_t count;
    const Symbol *symbols = symbols_all(search->image, &count), *exact = symbol_named(search->image, search->name);
    if (exact && exact->kind != SYMBOL_VARIABLE) add_function_at(search, exact->address);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].kind == SYMBOL_FUNCTION && name_match(symbols[i].name, search->name))
            add_function_at(search, symbols[i].address);
    const char *name = unqualified(search->name);
    visit_definitions(search->machine, search->image, DW_TAG_subprogram, name, add_definition, search);
    visit_definitions(search->machine, search->image, DW_TAG_inlined_subroutine, name, add_inlined_copy, search);
}

static bool find_functions(Search *search, const char *text) {
    size_t length = strlen(text), quotes = length > 2 && *text == '\'' && text[length - 1] == '\'';
    char *name = allocated(strndup(text + quotes, length - 2 * quotes));
    search->name = name;
    for (unsigned i = 0; i < search->machine->image_count; i++) {
        search->image = search->machine->images[i];
        add_functions(search);
    }
    free(name);
    return search->places->count;
}

static bool find_address(Search *search, const char *text) {
    Scope *scope = search->scope;
    uint64_t number;
    for (unsigned i = 0; i < search->machine->image_count; i++) {
        const Symbol *rival, *symbol = symbol_meant(search->machine->images[i], text, &rival);
        if (symbol && symbol->kind == SYMBOL_VARIABLE)
            return refuse(scope, "\"%s\" is a variable. Try: watch %s", text, text);
    }
    if (!expression_number(scope, text + (*text == '*'), &number)) return false;
    const Symbol *function = machine_symbol_at(scope->machine, number); // packets can be told apart only from its start
    uint32_t start = function ? packet_start(scope->cpu, number, function->address) : number & -4U;
    add_place(search, start, 0);
    return start == (uint32_t)number || refuse(scope, "0x%08x is inside the packet at %s.", (uint32_t)number,
                                               place_value(scope->machine, start).text);
}

static bool find_line_here(Search *search, const char *text) {
    const Machine *machine = search->machine;
    const Symbol *start = symbol_named(machine->images[0], "main");
    const SourceLine *in_main = start ? machine_line_at(machine, start->address) : NULL;
    SourceLine here;
    if (!stack_line(machine, &search->scope->frame, &here) || (in_main && !machine->state.counters.packets)) {
        if (!in_main) return refuse(search->scope, "There is no current source file. Say FILE:%s.", text);
        here = *in_main;
    }
    return find_line(search, here.file, line_number(text));
}

static bool find_places(Search *search, const char *text) {
    if (is_line_number(text)) return find_line_here(search, text);
    const char *colon = strrchr(text, ':');
    if (!colon || *text == '*' || !is_line_number(colon + 1))
        return (*text != '*' && find_functions(search, text)) || find_address(search, text);
    char *file = allocated(strndup(text, colon - text));
    bool found = find_line(search, file, line_number(colon + 1));
    free(file);
    return found;
}

bool linespec_places(Scope *scope, const char *text, FunctionStart start, CodePlaces *places) {
    Search search = {scope, scope->machine, start, .places = places};
    places->count = 0;
    return find_places(&search, text) &&
           (!search.overflows ||
            refuse(scope, "That has been compiled more often than the limit of %d times. Choose a caller, or *ADDRESS.",
                   MAX_CODE_PLACES));
}
