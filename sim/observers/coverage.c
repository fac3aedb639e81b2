#include "sim/observers/coverage.h"

#include "base/array.h"
#include "base/escape.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define CUT_SHORT "cut_short"

typedef struct SourceFile {
    const char *path;
    void *items;
    struct SourceFile *next_dropped;
} SourceFile;

static int order(unsigned a, unsigned b) { return (a > b) - (a < b); }

static int compare_files(const void *left, const void *right) {
    return strcmp(((const SourceFile *)left)->path, ((const SourceFile *)right)->path);
}

static int compare_items(const void *left, const void *right) {
    const CoverageItem *a = left, *b = right;
    if (a->kind != b->kind) return order(a->kind, b->kind);
    if (a->kind == COVERAGE_FUNCTION) return strcmp(a->name, b->name);
    if (a->line != b->line) return order(a->line, b->line);
    return order(a->branch, b->branch) ?: order(a->way, b->way);
}

// Finds the tree's entry for `key`, or adds a copy that owns the string to which its member at `offset` points.
static void *intern(void **tree, const void *key, size_t size, size_t offset, comparison_fn_t compare) {
    void **found = tfind(key, tree, compare);
    if (found) return *found;
    const char *text = *(const char *const *)((const char *)key + offset) ?: "";
    size_t length = strlen(text) + 1;
    char *copy = malloc(size + length);
    if (!copy) return NULL;
    memcpy(copy, key, size);
    *(char **)(copy + offset) = memcpy(copy + size, text, length);
    if (tsearch(copy, tree, compare)) return copy;
    free(copy);
    return NULL;
}

const CoverageItem *coverage_add(Coverage *coverage, const char *source, CoverageItem item) {
    SourceFile wanted = {.path = source};
    SourceFile *file = coverage->last_file;
    if (!file || compare_files(file, &wanted) != 0)
        file = intern(&coverage->files, &wanted, sizeof wanted, offsetof(SourceFile, path), compare_files);
    coverage->last_file = file;
    uint64_t count = item.count;
    item.count = 0;
    CoverageItem *kept =
        file ? intern(&file->items, &item, sizeof item, offsetof(CoverageItem, name), compare_items) : NULL;
    if (!kept) return NULL;
    kept->count += count;
    kept->reached |= item.reached;
    return kept;
}

// False for a line that gives no count of its own, such as a total.
static bool parse_item(const char *line, CoverageItem *item) {
    int rest = 0;
    *item = (CoverageItem){.kind = COVERAGE_LINE};
    // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion)
    if (sscanf(line, "DA:%u,%" SCNu64, &item->line, &item->count) == 2) return true;
    item->kind = COVERAGE_BRANCH;
    if (sscanf(line, "BRDA:%u,%u,%u,%n", &item->line, &item->branch, &item->way, &rest) == 3 && rest) {
        item->reached = line[rest] != '-' && sscanf(line + rest, "%" SCNu64, &item->count) == 1;
        return item->way != WAY_NOT_REACHED;
    }
    item->kind = COVERAGE_FUNCTION;
    if (sscanf(line, "FN:%u,%n", &item->line, &rest) != 1) sscanf(line, "FNDA:%" SCNu64 ",%n", &item->count, &rest);
    // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    item->name = line + rest;
    return rest;
}

// A run that did not call a function may list it at another line (lcov_rules.c), so one that did is believed. The order
// of the runs must not decide. A function comes twice: with its line, and then with its count.
static bool merge_item(Coverage *coverage, const char *source, CoverageItem item) {
    CoverageItem *kept = (CoverageItem *)coverage_add(coverage, source, item);
    if (!kept || item.kind != COVERAGE_FUNCTION) return kept;
    bool was_called = kept->count > item.count, is_called = item.count;
    if (item.line) kept->listed_line = item.line;
    if (!kept->line || (!item.line && (is_called == was_called ? kept->listed_line > kept->line : is_called)))
        kept->line = kept->listed_line ?: kept->line;
    return true;
}

const char *coverage_merge(Coverage *coverage, FILE *in) {
    char *line = NULL, *source = NULL;
    size_t capacity = 0;
    const char *problem = NULL;
    for (CoverageItem item; !problem && getline(&line, &capacity, in) > 0;) {
        for (size_t end = strlen(line); end && isspace((unsigned char)line[end - 1]);) line[--end] = '\0';
        coverage->cut_short |= !strcmp(line, "TN:" CUT_SHORT);
        bool opens = !strncmp(line, "SF:", 3);
        if (opens || !strcmp(line, "end_of_record")) {
            free(source);
            source = opens ? strdup(line + 3) : NULL;
            if (opens && !source) problem = "out of memory";
        } else if (parse_item(line, &item)) {
            if (!source) problem = "a count comes before the name of its source file";
            if (source && !merge_item(coverage, source, item)) problem = "out of memory";
        }
    }
    if (!problem && !feof(in)) problem = strerror(errno);
    if (!problem && source) problem = "it ends in the middle of a record";
    free(line);
    free(source);
    return problem;
}

bool coverage_merge_file(Coverage *coverage, const char *path, Failure *failure) {
    FILE *in = fopen(path, "re");
    if (!in) return fail(failure, FAILURE_SIMULATOR, "cannot read %s: %s", path, strerror(errno));
    const char *problem = coverage_merge(coverage, in);
    fclose(in);
    return !problem || fail(failure, FAILURE_SIMULATOR, "cannot merge the coverage in %s: %s", path, problem);
}

// One walk over a file's items, which writes the lines that start with `tag`.
typedef struct Pass {
    CoverageKind kind;
    const char *tag, *totals;
    FILE *out;
    unsigned found, hit;
} Pass;

static void write_item(const void *node, VISIT visit, void *context) {
    const CoverageItem *item = *(CoverageItem *const *)node;
    Pass *pass = context;
    if ((visit != postorder && visit != leaf) || item->kind != pass->kind) return;
    pass->found++;
    pass->hit += item->count != 0;
    fprintf(pass->out, "%s:", pass->tag);
    if (item->kind == COVERAGE_FUNCTION)
        fprintf(pass->out, "%" PRIu64 ",", pass->totals ? item->count : item->line);
    else if (item->kind == COVERAGE_LINE)
        fprintf(pass->out, "%u,%" PRIu64, item->line, item->count);
    else if (item->reached)
        fprintf(pass->out, "%u,%u,%u,%" PRIu64, item->line, item->branch, item->way, item->count);
    else
        fprintf(pass->out, "%u,%u,%u,-", item->line, item->branch, item->way);
    put_line(item->name, pass->out);
}

typedef struct Writing {
    const char *test_name;
    FILE *out;
} Writing;

static void write_file(const void *node, VISIT visit, void *context) {
    const Writing *writing = context;
    FILE *out = writing->out;
    const SourceFile *file = *(SourceFile *const *)node;
    if (visit != postorder && visit != leaf) return;
    Pass passes[] = {
        {.kind = COVERAGE_FUNCTION, .tag = "FN"},
        {.kind = COVERAGE_FUNCTION, .tag = "FNDA", .totals = "FN"},
        {.kind = COVERAGE_BRANCH, .tag = "BRDA", .totals = "BR"},
        {.kind = COVERAGE_LINE, .tag = "DA", .totals = "L"},
    };
    fprintf(out, "TN:%s\nSF:", writing->test_name);
    put_line(file->path, out);
    for (Pass *pass = passes; pass < passes + sizeof passes / sizeof *passes; pass++) {
        pass->out = out;
        twalk_r(file->items, write_item, pass);
        if (pass->totals) fprintf(out, "%sF:%u\n%sH:%u\n", pass->totals, pass->found, pass->totals, pass->hit);
    }
    fputs("end_of_record\n", out);
}

bool coverage_is_empty(const Coverage *coverage) { return !coverage->files; }

void coverage_save(const Coverage *coverage, FILE *out) {
    if (coverage->cut_short && !coverage->files) fputs("TN:" CUT_SHORT "\n", out);
    twalk_r(coverage->files, write_file, &(Writing){coverage->cut_short ? CUT_SHORT : "", out});
}

typedef struct Visit {
    CoverageVisitor *visit;
    void *context;
    const char *source;
} Visit;

static void visit_item(const void *node, VISIT stage, void *context) {
    const Visit *visit = context;
    if (stage == postorder || stage == leaf) visit->visit(visit->context, visit->source, *(CoverageItem *const *)node);
}

static void visit_file(const void *node, VISIT stage, void *context) {
    Visit *visit = context;
    const SourceFile *file = *(SourceFile *const *)node;
    if (stage != postorder && stage != leaf) return;
    visit->source = file->path;
    twalk_r(file->items, visit_item, visit);
    visit->visit(visit->context, file->path, NULL);
}

void coverage_visit(Coverage *coverage, CoverageVisitor *visit, void *context) {
    twalk_r(coverage->files, visit_file, &(Visit){visit, context, NULL});
}

typedef struct SourceWalk {
    SourceVisitor *visit;
    void *context;
    CoverageItem **items; // of one source
    size_t count, room;
    bool failed;
} SourceWalk;

static void collect(void *context, const char *source, CoverageItem *item) {
    SourceWalk *walk = context;
    walk->failed |= !ARRAY_RESERVE(walk->items, walk->count + 1, &walk->room);
    if (walk->failed) return;
    if (item) {
        walk->items[walk->count++] = item;
        return;
    }
    walk->failed = !walk->visit(walk->context, source, walk->items, walk->count);
    walk->count = 0;
}

bool coverage_visit_sources(Coverage *coverage, SourceVisitor *visit, void *context) {
    SourceWalk walk = {.visit = visit, .context = context};
    coverage_visit(coverage, collect, &walk);
    free((void *)walk.items);
    return !walk.failed;
}

static void release_file(void *file) {
    tdestroy(((SourceFile *)file)->items, free);
    free(file);
}

typedef struct Choice {
    bool (*is_wanted)(void *context, const char *source);
    void *context;
    SourceFile *dropped;
} Choice;

static void choose_file(const void *node, VISIT stage, void *context) {
    Choice *choice = context;
    SourceFile *file = *(SourceFile *const *)node;
    if ((stage != postorder && stage != leaf) || choice->is_wanted(choice->context, file->path)) return;
    file->next_dropped = choice->dropped;
    choice->dropped = file;
}

void coverage_keep(Coverage *coverage, bool (*is_wanted)(void *context, const char *source), void *context) {
    Choice choice = {is_wanted, context, NULL};
    twalk_r(coverage->files, choose_file, &choice);
    for (SourceFile *file = choice.dropped, *next; file; file = next) {
        next = file->next_dropped;
        tdelete(file, &coverage->files, compare_files);
        release_file(file);
    }
    coverage->last_file = NULL;
}

void coverage_release(Coverage *coverage) {
    tdestroy(coverage->files, release_file);
    coverage->files = coverage->last_file = NULL;
}
