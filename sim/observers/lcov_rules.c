// lcov 2 holds a file to rules that suit counters in the source, and that counts of machine code can break.
#include "sim/observers/coverage.h"

#include <stdlib.h>

typedef struct Mending {
    Coverage *coverage;
    const char *source;
    CoverageItem **items; // of that source
    size_t count;
    void (*mend)(struct Mending *mending);
    bool failed;
} Mending;

static int compare_places(const void *left, const void *right) {
    const CoverageItem *a = *(CoverageItem *const *)left, *b = *(CoverageItem *const *)right;
    return a->line != b->line ? (a->line < b->line ? -1 : 1) : (int)a->kind - (int)b->kind;
}

static void supply(Mending *mending, CoverageItem item) {
    mending->failed |= !coverage_add(mending->coverage, mending->source, item);
}

// A line that ran must have a branch that went some way. If none was reached, that becomes a third way of the first.
static void mend_branches(Mending *mending) {
    const CoverageItem *first = NULL;
    bool went = false;
    for (size_t i = 0; i < mending->count; i++) {
        const CoverageItem *item = mending->items[i];
        if (first && first->line != item->line) first = NULL, went = false;
        if (item->kind == COVERAGE_BRANCH) first = first ?: item, went |= item->count != 0;
        if (item->kind == COVERAGE_LINE && item->count && first && !went)
            supply(mending, (CoverageItem){COVERAGE_BRANCH, item->line, 0, WAY_NOT_REACHED, .count = item->count,
                                           .reached = true});
    }
}

// The functions that start on one line, and all up to the next, which lcov takes for their body.
typedef struct Body {
    size_t end;
    uint64_t calls;
    bool has_first_line, ran;
} Body;

static Body body_at(const Mending *mending, size_t start) {
    Body body = {.end = start};
    for (; body.end < mending->count; body.end++) {
        const CoverageItem *item = mending->items[body.end];
        if (item->kind == COVERAGE_FUNCTION && item->line != mending->items[start]->line) break;
        if (item->kind == COVERAGE_FUNCTION) body.calls += item->count;
        if (item->kind != COVERAGE_LINE) continue;
        body.has_first_line |= item->line == mending->items[start]->line;
        body.ran |= item->count != 0;
    }
    return body;
}

// For functions that have no called one before them: the first that was called, or else a line past all that ran.
static unsigned first_refuge(const Mending *mending) {
    unsigned past = 0;
    for (size_t i = 0; i < mending->count; i++) {
        const CoverageItem *item = mending->items[i];
        if (item->kind == COVERAGE_FUNCTION && item->count) return item->line;
        if (item->kind == COVERAGE_LINE) past = item->count ? 0 : past ?: item->line;
    }
    return past;
}

// A function's first line must have a count, so where that has no code it counts the calls. And some line of its body
// must have run if and only if it was called, so an uncalled one that is nested in another moves to the start of that.
// So do the uncalled ones just before it, which would otherwise inherit its lines.
static void mend_functions(Mending *mending) {
    unsigned outer = first_refuge(mending);
    for (size_t start = 0, settled = 0; start < mending->count;) {
        const CoverageItem *first = mending->items[start];
        if (first->kind != COVERAGE_FUNCTION) {
            start++;
            continue;
        }
        Body body = body_at(mending, start);
        if (body.calls) outer = first->line;
        if (!body.has_first_line || (body.calls && !body.ran))
            supply(mending, (CoverageItem){COVERAGE_LINE, first->line, .count = body.calls});
        for (size_t i = settled; !body.calls && body.ran && outer && i < body.end; i++)
            if (mending->items[i]->kind == COVERAGE_FUNCTION) mending->items[i]->line = outer;
        start = body.end;
        if (body.calls || body.ran) settled = start;
    }
}

static bool mend_source(void *context, const char *source, CoverageItem **items, size_t count) {
    Mending *mending = context;
    qsort((void *)items, count, sizeof(CoverageItem *), compare_places);
    mending->source = source, mending->items = items, mending->count = count;
    mending->mend(mending);
    return !mending->failed;
}

bool coverage_mend(Coverage *coverage) {
    return coverage_visit_sources(coverage, mend_source, &(Mending){coverage, .mend = mend_functions}) &&
           coverage_visit_sources(coverage, mend_source, &(Mending){coverage, .mend = mend_branches});
}

bool coverage_write(Coverage *coverage, FILE *out) {
    if (!coverage_mend(coverage)) return false;
    coverage_save(coverage, out);
    return true;
}
