#include "loader/dropped.h"

#include "loader/symbols.h"

#include <stdlib.h>
#include <string.h>

typedef struct Search {
    Image *image;
    const Functions *functions;
    const Symbol **by_name;
    size_t symbol_count;
    DroppedVisitor *visit;
    void *context;
} Search;

static int compare_names(const void *left, const void *right) {
    enum { COMPARED_BYTES = 1 << 14 }; // any number of symbols may share one name of any length
    return strncmp((*(const Symbol *const *)left)->name, (*(const Symbol *const *)right)->name, COMPARED_BYTES);
}

// A weak function that another has replaced shares only its name with that.
static bool is_duplicate(const Search *search, const SourceFunction *function) {
    const Symbol *key = &(Symbol){.name = function->name};
    const Symbol *const *found = (const Symbol *const *)bsearch((const void *)&key, (const void *)search->by_name,
                                                                search->symbol_count, sizeof(Symbol *), compare_names);
    if (!function->external || !found) return false;
    const SourceFunction *kept = function_starting_at(search->functions, (*found)->address);
    return !kept || strcmp(kept->name, function->name) != 0 ||
           (kept->start.number == function->start.number &&
            !strcmp(basename(kept->start.file), basename(function->start.file)));
}

// As with code that is there, only the last row at an address counts.
static bool visit_rows(void *context, const Sequence *sequence) {
    const Search *search = context;
    if (!sequence_is_dropped(search->image, sequence)) return true;
    const SourceFunction *owner = sequence_owner(search->functions, sequence);
    if (owner && is_duplicate(search, owner)) return true;
    const SourceLine *last = NULL;
    for (const SourceLine *row = sequence->rows; row < sequence->rows + sequence->count; row++) {
        if (last && last->address != row->address) search->visit(search->context, last, NULL), last = NULL;
        if (row->number) last = row;
    }
    return true;
}

static void visit_functions(const Search *search) {
    bool listed = false;
    for (size_t i = 0; i < search->functions->count; i++) {
        const SourceFunction *function = &search->functions->list[i];
        if (!function->dropped || !function->start.number || function->kind == FUNCTION_LABEL) continue;
        if (function->kind == FUNCTION_WHOLE) listed = !is_duplicate(search, function);
        if (listed) search->visit(search->context, &function->start, function->name);
    }
}

void visit_dropped_code(Image *image, DroppedVisitor *visit, void *context) {
    size_t count;
    if (!lines_all(image, &count) && (image->omission || !image_dwarf(image))) return;
    Search search = {image, image_functions(image), .visit = visit, .context = context};
    const Symbol *symbols = symbols_all(image, &count);
    if (!(search.by_name = (const Symbol **)calloc(count + 1, sizeof(Symbol *)))) {
        image->omission = OMISSION_MEMORY;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (symbols[i].kind == SYMBOL_FUNCTION) search.by_name[search.symbol_count++] = &symbols[i];
    qsort((void *)search.by_name, search.symbol_count, sizeof(Symbol *), compare_names);
    visit_sequences(image, visit_rows, &search);
    visit_functions(&search);
    free((void *)search.by_name);
}
