#include "loader/lines.h"

#include "loader/sections.h"
#include "loader/symbols.h"
#include "base/array.h"
#include "base/sorted_table.h"

#include <string.h>

typedef struct Lines {
    SourceLine *rows;
    size_t count, room;
    Functions functions;
    bool has_code_at_zero;
    bool has_rows, has_functions; // they have been read
} Lines;

// NULL if there is no memory.
static Lines *lines_of(Image *image) {
    if (!image->lines && !(image->lines = calloc(1, sizeof(Lines)))) image->omission = OMISSION_MEMORY;
    return image->lines;
}

const Functions *image_functions(Image *image) {
    static const Functions none;
    Lines *lines = lines_of(image);
    if (lines && !lines->has_functions) {
        lines->has_functions = true;
        functions_read(image, &lines->functions);
    }
    return lines && image->omission != OMISSION_MEMORY ? &lines->functions : &none;
}

// With no entry for the code at 0, its sequence can only be known by where it ends.
static bool ends_with_function(Image *image, const Sequence *sequence) {
    uint32_t end = image->bias + sequence_size(sequence);
    const Symbol *last = symbol_at(image, end - 1);
    return last && (!last->size || last->address + last->size == end);
}

bool sequence_is_dropped(Image *image, const Sequence *sequence) {
    if (!is_tombstone(sequence->rows->address)) return false;
    if (sequence->rows->address || !image->lines->has_code_at_zero) return true;
    const Functions *functions = image_functions(image);
    const SourceFunction *first = function_starting_at(functions, image->bias),
                         *owner = sequence_owner(functions, sequence);
    if (owner) return owner->dropped;
    return first ? first->unit != sequence->unit || sequence_size(sequence) < first->size
                 : !ends_with_function(image, sequence);
}

static bool add_sequence(void *context, const Sequence *sequence) {
    Image *image = context;
    Lines *lines = image->lines;
    if (sequence_is_dropped(image, sequence)) return true;
    for (size_t i = 0, first = lines->count; i < sequence->count; i++) {
        SourceLine row = sequence->rows[i];
        row.address += image->bias;
        if (row.number && !image_contains(image, row.address)) continue;
        // Of several rows at one address, the last with a line describes the code. clang 19 often follows a function's
        // first row with one of line 0.
        if (lines->count > first && lines->rows[lines->count - 1].address == row.address) {
            if (!row.number && i + 1 < sequence->count) continue;
            const SourceLine *replaced = &lines->rows[--lines->count];
            row.ends_prologue |= replaced->number && replaced->ends_prologue;
        }
        if (!ARRAY_RESERVE(lines->rows, lines->count + 1, &lines->room)) return false;
        lines->rows[lines->count++] = row;
    }
    return true;
}

// Where one sequence ends and the next begins, the end comes first.
static int compare_rows(const void *left, const void *right) {
    const SourceLine *a = left, *b = right;
    return compare_addresses(a, b) ?: (a->number > b->number) - (a->number < b->number);
}

static void read_rows(Image *image, Lines *lines) {
    lines->has_rows = true;
    if (!image_dwarf(image)) return;
    for (Section section = {0}; image_next_code_section(image, &section);)
        lines->has_code_at_zero |= section.address == image->bias;
    if (lines->has_code_at_zero) image_functions(image); // one reading of the DWARF cannot start within another
    visit_sequences(image, add_sequence, image);
    if (image->omission == OMISSION_MEMORY) lines->count = 0; // a part of them would mislead
    if (lines->count) qsort(lines->rows, lines->count, sizeof *lines->rows, compare_rows);
}

const SourceLine *lines_all(Image *image, size_t *count) {
    Lines *lines = lines_of(image);
    if (lines && !lines->has_rows) read_rows(image, lines);
    *count = lines ? lines->count : 0;
    return *count ? lines->rows : NULL;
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

const SourceLine *function_line(Image *image, uint32_t address) {
    const SourceFunction *function = function_starting_at(image_functions(image), address);
    return function && function->kind == FUNCTION_WHOLE ? &function->start : line_at(image, address);
}

bool is_same_line(const SourceLine *a, const SourceLine *b) {
    return a && b && a->number == b->number && !strcmp(a->file, b->file);
}

void lines_release(Image *image) {
    if (!image->lines) return;
    free(image->lines->rows);
    functions_release(&image->lines->functions);
    free(image->lines);
}
