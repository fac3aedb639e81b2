#include "loader/lines.h"

#include "loader/debug_info.h"
#include "loader/sections.h"
#include "base/array.h"
#include "base/sorted_table.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

typedef struct Range {
    uint32_t start, last;
} Range;

typedef struct Lines {
    SourceLine *rows;
    size_t count, room;
    // While they are being read.
    Range *ranges; // of one unit
    size_t range_count, range_room;
    ptrdiff_t allowance; // Each row and each range takes a byte of the file, unless damaged units share their tables.
} Lines;

static bool ends_sequence(Dwarf_Line *line) {
    bool ends = false;
    dwarf_lineendsequence(line, &ends);
    return ends;
}

static SourceLine read_row(const Image *image, Dwarf_Line *line, const char *directory) {
    Dwarf_Addr address = 0;
    int number = 0;
    SourceLine row = {.file = dwarf_linesrc(line, NULL, NULL), .directory = directory};
    dwarf_lineaddr(line, &address);
    dwarf_lineno(line, &number);
    dwarf_linebeginstatement(line, &row.starts_statement);
    dwarf_lineprologueend(line, &row.ends_prologue);
    row.address = address + image->bias;
    row.number = ends_sequence(line) || !row.file ? 0 : number;
    return row;
}

static bool read_ranges(const Image *image, Lines *lines, Dwarf_Die *unit) {
    Dwarf_Addr base, start, end;
    lines->range_count = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0 && lines->allowance-- > 0;) {
        if (!ARRAY_RESERVE(lines->ranges, lines->range_count + 1, &lines->range_room)) return false;
        if (start < end) lines->ranges[lines->range_count++] = (Range){start + image->bias, end + image->bias - 1};
    }
    if (lines->range_count) qsort(lines->ranges, lines->range_count, sizeof(Range), compare_addresses);
    return true;
}

// Rows come in order, so the search goes on from *index.
static bool unit_holds(const Lines *lines, size_t *index, uint32_t address) {
    while (*index < lines->range_count && lines->ranges[*index].last < address) ++*index;
    return *index < lines->range_count && lines->ranges[*index].start <= address;
}

// False if there is no memory.
static bool add_unit(const Image *image, Lines *lines, Dwarf_Die *unit) {
    Dwarf_Lines *table;
    size_t count;
    if (!read_ranges(image, lines, unit)) return false;
    if (lines->range_count == 0) return true; // it has only types or data
    errno = 0;
    if (dwarf_getsrclines(unit, &table, &count) != 0) return errno != ENOMEM;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    lines->allowance -= (ptrdiff_t)count;
    for (size_t i = 0, first = lines->count, range = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(table, i);
        SourceLine row = read_row(image, line, directory);
        // Functions that the linker dropped keep their rows, at addresses counted from 0.
        if (row.number && !(image_contains(image, row.address) && unit_holds(lines, &range, row.address))) continue;
        // Of several rows at one address, the last with a line describes the code. clang 19 often follows a function's
        // first row with one of line 0.
        if (lines->count > first && lines->rows[lines->count - 1].address == row.address) {
            if (!row.number && !ends_sequence(line)) continue;
            const SourceLine *replaced = &lines->rows[--lines->count];
            row.ends_prologue |= replaced->number && replaced->ends_prologue;
        }
        if (!ARRAY_RESERVE(lines->rows, lines->count + 1, &lines->room)) return false;
        lines->rows[lines->count++] = row;
    }
    return true;
}

// clang writes no .debug_aranges, so libdw cannot find the unit for an address by itself.
static void add_units(Image *image, Dwarf *dwarf, size_t bytes, void *context) {
    Lines *lines = context;
    Dwarf_Die die;
    lines->allowance = (ptrdiff_t)bytes;
    errno = 0;
    for (Dwarf_CU *unit = NULL; lines->allowance > 0 && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        if (add_unit(image, lines, &die)) continue;
        image->omission = OMISSION_MEMORY;
        return;
    }
    image_note_error(image); // which would look like the end of the units
}

// Where one unit ends and the next begins, the end comes first.
static int compare_rows(const void *left, const void *right) {
    const SourceLine *a = left, *b = right;
    return compare_addresses(a, b) ?: (a->number > b->number) - (a->number < b->number);
}

static void read_lines(Image *image) {
    Lines *lines = image->lines = calloc(1, sizeof(Lines));
    if (!lines) {
        image->omission = OMISSION_MEMORY;
        return;
    }
    image_read_dwarf(image, add_units, lines);
    free(lines->ranges);
    if (image->omission == OMISSION_MEMORY) lines->count = 0; // a part of them would mislead
    if (lines->count) qsort(lines->rows, lines->count, sizeof *lines->rows, compare_rows);
}

const SourceLine *lines_all(Image *image, size_t *count) {
    if (!image->lines) read_lines(image);
    *count = image->lines ? image->lines->count : 0;
    return *count ? image->lines->rows : NULL;
}

static const SourceLine *row_at(Image *image, uint32_t address) {
    size_t count;
    const SourceLine *rows = lines_all(image, &count);
    return last_at_or_before(rows, count, sizeof *rows, address);
}

const SourceLine *line_at(Image *image, uint32_t address) {
    const SourceLine *row = row_at(image, address);
    return row && row->number ? row : NULL;
}

const SourceLine *line_before(Image *image, uint32_t address, uint32_t lowest) {
    const SourceLine *row = row_at(image, address);
    while (row && !row->number && row->address > lowest && row > image->lines->rows) row--;
    return row && row->number && row->address >= lowest ? row : NULL;
}

bool is_same_line(const SourceLine *a, const SourceLine *b) {
    return a && b && a->number == b->number && !strcmp(a->file, b->file);
}

void lines_release(Image *image) {
    if (image->lines) free(image->lines->rows);
    free(image->lines);
}
