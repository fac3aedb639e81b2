#include "cli/test_table.h"

#include "cli/text.h"
#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>

#define FORMAT_VERSION "1"

static const struct {
    const char *name, *contents, *row;
} formats[] = {
    [TABLE_PACKETS] = {PACKETS_FORMAT, "packet counts", "a count, a space and a test's name"},
    [TABLE_CYCLES] = {CYCLES_FORMAT, "cycle counts", "a count, a space and a test's name"},
    [TABLE_RESULTS] = {RESULTS_FORMAT, "results", "milliseconds, a result and a test's name"},
};
static const char *const outcomes[OUTCOME_COUNT] = {"pass", "fail", "skip", "unfinished"};

static int compare_rows(const void *a, const void *b) {
    return strcmp(((const TestRow *)a)->name, ((const TestRow *)b)->name);
}

static void free_row(void *row) {
    free(((TestRow *)row)->name);
    free(((TestRow *)row)->origin);
    free(row);
}

void table_release(TestTable *table) {
    tdestroy(table->tree, free_row);
    table->tree = NULL;
}

// Spaces at either end would not survive an editor.
static char *spell(const char *name) {
    Text text;
    FILE *out = text_writer(&text);
    size_t length = strlen(name), start = name[0] == ' ', end = length - (length > 1 && name[length - 1] == ' ');
    if (start) fputs("\\x20", out);
    put_text((Text){(char *)name + start, end - start}, SYNTAX_NAME, out);
    if (end < length) fputs("\\x20", out);
    fclose(out);
    return text.bytes;
}

static char *unspell(const char *spelt) {
    char *name = allocated(strdup(spelt)), *end = name;
    for (const char *at = spelt; *at; at++) {
        if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3])) {
            *end++ = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            *end++ = at[0] == '\\' && at[1] == '\\' ? *at++ : *at;
        }
    }
    *end = '\0';
    return name;
}

static TestRow *find_spelt(const TestTable *table, const char *name) {
    TestRow **found = tfind(&(TestRow){.name = (char *)name}, &table->tree, compare_rows);
    return found ? *found : NULL;
}

static TestRow *add_spelt(TestTable *table, const char *name) {
    TestRow *row = find_spelt(table, name);
    if (row) return row;
    row = allocated(calloc(1, sizeof *row));
    row->name = allocated(strdup(name));
    allocated(tsearch(row, &table->tree, compare_rows));
    return row;
}

TestRow *table_find(const TestTable *table, const char *name) {
    char *spelt = spell(name);
    TestRow *row = find_spelt(table, spelt);
    free(spelt);
    return row;
}

TestRow *table_add(TestTable *table, const char *name) {
    char *spelt = spell(name);
    TestRow *row = add_spelt(table, spelt);
    free(spelt);
    return row;
}

// Gives OUTCOME_COUNT if the text starts with none.
static Outcome take_outcome(char **text) {
    char *word = *text + strspn(*text, " \t");
    size_t length = strcspn(word, " \t");
    *text = word + length;
    Outcome outcome = 0;
    while (outcome < OUTCOME_COUNT && (strncmp(word, outcomes[outcome], length) != 0 || outcomes[outcome][length]))
        outcome++;
    return outcome;
}

static void read_row(TestTable *table, const char *line, const char *path, unsigned line_number) {
    char *name;
    errno = 0;
    uint64_t number = strtoull(line, &name, 10);
    Outcome outcome = table->kind == TABLE_RESULTS ? take_outcome(&name) : OUTCOME_PASS;
    if (!isdigit((unsigned char)*line) || errno || outcome == OUTCOME_COUNT || !isblank((unsigned char)*name))
        usage_error("%s:%u: expected %s", path, line_number, formats[table->kind].row);
    TestRow *row = add_spelt(table, name + strspn(name, " \t"));
    if (table->kind != TABLE_RESULTS && row->origin && row->number != number) {
        bool same_file = !strcmp(row->origin, path);
        usage_error("%s:%u: %s has %" PRIu64 " %s here, but %" PRIu64 " on line %u%s%s; delete one of the lines", path,
                    line_number, row->name, number, table_unit(table->kind), row->number, row->line,
                    same_file ? "" : " of ", same_file ? "" : row->origin);
    }
    free(row->origin);
    *row = (TestRow){row->name, number, outcome, allocated(strdup(path)), line_number, false};
}

static char *trim(char *line) {
    for (char *end = strchr(line, '\0'); end > line && isspace((unsigned char)end[-1]);) *--end = '\0';
    return line + strspn(line, " \t");
}

void table_read(TestTable *table, const char *path, bool may_be_missing) {
    const char *format = formats[table->kind].name, *contents = formats[table->kind].contents;
    Text text = text_read(path);
    if (!text.bytes && errno == ENOENT && may_be_missing) return;
    if (!text.bytes) usage_error("%s: %s", path, strerror(errno));
    if (strlen(text.bytes) != text.size) usage_error("%s holds NUL bytes: %s are UTF-8 text", path, contents);
    text_normalise(&text);
    bool has_header = false;
    unsigned number = 1;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")); number++) {
        line = trim(line);
        if (!*line || *line == '#') continue;
        bool is_header = strncmp(line, format, strlen(format)) == 0;
        has_header |= is_header;
        if (is_header && strcmp(line + strlen(format), FORMAT_VERSION) != 0)
            usage_error("%s:%u: this %s reads only format " FORMAT_VERSION, path, number,
                        program_invocation_short_name);
        if (!has_header)
            usage_error("%s:%u: not a file of %s, which starts with \"%s" FORMAT_VERSION "\"", path, number, contents,
                        format);
        if (!is_header) read_row(table, line, path, number);
    }
    free(text.bytes);
}

typedef struct Walk {
    RowVisitor *visit;
    void *context;
} Walk;

static void visit_node(const void *node, VISIT stage, void *context) {
    const TestRow *row = *(TestRow *const *)node;
    const Walk *walk = context;
    if (stage != postorder && stage != leaf) return;
    char *name = unspell(row->name);
    walk->visit(walk->context, name, row);
    free(name);
}

void table_visit(const TestTable *table, RowVisitor *visit, void *context) {
    twalk_r(table->tree, visit_node, &(Walk){visit, context});
}

static void write_count(void *out, const char *name, const TestRow *row) {
    (void)name;
    fprintf(out, "%" PRIu64 " %s\n", row->number, row->name);
}

static void write_result(void *out, const char *name, const TestRow *row) {
    (void)name;
    fprintf(out, "%" PRIu64 " %s %s\n", row->number, outcomes[row->outcome], row->name);
}

void table_write(const TestTable *table, FILE *out) {
    fprintf(out, "%s" FORMAT_VERSION "\n", formats[table->kind].name);
    table_visit(table, table->kind == TABLE_RESULTS ? write_result : write_count, out);
}
