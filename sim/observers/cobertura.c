#include "sim/observers/cobertura.h"

#include "loader/demangle.h"
#include "base/escape.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

typedef struct Ratio {
    unsigned hit, found;
} Ratio;

typedef struct Totals {
    Ratio lines, branches;
} Totals;

typedef struct Writer {
    const char *root;
    FILE *out;
} Writer;

static void count_item(Totals *totals, const CoverageItem *item) {
    if (item->kind == COVERAGE_FUNCTION || item->way == WAY_NOT_REACHED) return;
    Ratio *ratio = item->kind == COVERAGE_LINE ? &totals->lines : &totals->branches;
    ratio->found++;
    ratio->hit += item->count != 0;
}

static void add_up(void *totals, const char *source, CoverageItem *item) {
    (void)source;
    if (item) count_item(totals, item);
}

static double rate(Ratio ratio) { return ratio.found ? (double)ratio.hit / ratio.found : 1; }

static void put_rates(Totals totals, FILE *out) {
    fprintf(out, " line-rate=\"%.4f\" branch-rate=\"%.4f\" complexity=\"0\"", rate(totals.lines),
            rate(totals.branches));
}

static void put_attribute(const char *name, const char *value, FILE *out) {
    fprintf(out, " %s=\"", name);
    put_string(value, SYNTAX_XML_NAME, out);
    fputc('"', out);
}

static void put_method(const CoverageItem *function, FILE *out) {
    Demangled buffer;
    fputs("        <method", out);
    put_attribute("name", demangle(function->name, &buffer), out);
    put_attribute("signature", "", out);
    put_rates((Totals){.lines = {function->count != 0, 1}}, out);
    fprintf(out, "><lines><line number=\"%u\" hits=\"%" PRIu64 "\"/></lines></method>\n", function->line,
            function->count);
}

static void put_source_line(const CoverageItem *line, Ratio ways, FILE *out) {
    fprintf(out, "        <line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"%s\"", line->line, line->count,
            ways.found ? "true" : "false");
    if (ways.found)
        fprintf(out, " condition-coverage=\"%u%% (%u/%u)\"", 100 * ways.hit / ways.found, ways.hit, ways.found);
    fputs("/>\n", out);
}

static const char *from_root(const char *root, const char *path) {
    size_t length = root && root[1] ? strlen(root) : 0;
    return root && !strncmp(path, root, length) && path[length] == '/' ? path + length + 1 : path;
}

// The items are functions, then branches and lines, both in order of line.
static bool put_class(void *context, const char *source, CoverageItem **items, size_t count) {
    const Writer *writer = context;
    FILE *out = writer->out;
    CoverageItem **item = items, **end = items + count;
    Totals totals = {0};
    for (size_t i = 0; i < count; i++) count_item(&totals, item[i]);
    fputs("    <class", out);
    put_attribute("name", from_root(writer->root, source), out);
    put_attribute("filename", from_root(writer->root, source), out);
    put_rates(totals, out);
    fputs(">\n      <methods>\n", out);
    for (; item < end && (*item)->kind == COVERAGE_FUNCTION; item++) put_method(*item, out);
    fputs("      </methods>\n      <lines>\n", out);
    for (CoverageItem **branch = item; item < end; item++) {
        if ((*item)->kind != COVERAGE_LINE) continue;
        Totals here = {0};
        for (; (*branch)->kind == COVERAGE_BRANCH && (*branch)->line <= (*item)->line; branch++)
            if ((*branch)->line == (*item)->line) count_item(&here, *branch);
        put_source_line(*item, here.branches, out);
    }
    fputs("      </lines>\n    </class>\n", out);
    return true;
}

bool cobertura_write(Coverage *coverage, const char *root, FILE *out) {
    if (!coverage_mend(coverage)) return false; // so that both formats have the same lines
    Totals totals = {0};
    coverage_visit(coverage, add_up, &totals);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s<coverage",
            coverage->cut_short ? "<!-- cut_short -->\n" : "");
    put_rates(totals, out);
    fprintf(out, " lines-covered=\"%u\" lines-valid=\"%u\" branches-covered=\"%u\" branches-valid=\"%u\"",
            totals.lines.hit, totals.lines.found, totals.branches.hit, totals.branches.found);
    fprintf(out, " version=\"hexsim\" timestamp=\"%lld\">\n  <sources><source>", (long long)time(NULL));
    put_string(root ?: "/", SYNTAX_XML, out);
    fputs("</source></sources>\n  <packages><package name=\"hexsim\"", out);
    put_rates(totals, out);
    fputs("><classes>\n", out);
    bool whole = coverage_visit_sources(coverage, put_class, &(Writer){root, out});
    fputs("  </classes></package></packages>\n</coverage>\n", out);
    return whole;
}
