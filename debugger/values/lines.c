#include "debugger/values/lines.h"

#include "debugger/values/entries.h"
#include "sim/core/symbolizer.h"

#include <dwarf.h>

// clang describes a function's calls only when it optimises.
bool may_be_optimised(const Machine *machine, uint32_t function) {
    Blocks blocks = blocks_around(machine, function);
    return blocks.unread || (blocks.count > 1 && (dwarf_hasattr(&blocks.dies[1], DW_AT_call_all_calls) ||
                                                  dwarf_hasattr(&blocks.dies[1], DW_AT_GNU_all_call_sites)));
}

const SourceLine *machine_line_at(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    return image ? line_at(image, address) : NULL;
}

uint32_t after_prologue(const Machine *machine, uint32_t function) {
    const Symbol *symbol = machine_symbol_at(machine, function);
    const SourceLine *row = machine_line_at(machine, function);
    if (!symbol || !row || symbol->address != function) return function;
    Image *image = machine_image_at(machine, function);
    if (may_be_optimised(machine, function)) return function; // its prologue may be bypassed, or end inside a loop
    size_t count;
    const SourceLine *rows = lines_all(image, &count);
    for (; row < rows + count && row->address - function < symbol->size; row++)
        if (row->ends_prologue) return row->address;
    return function;
}
