#include "debugger/commands/source.h"

#include "loader/source_file.h"
#include "loader/source_path.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <errno.h>

typedef struct SourceRule {
    struct SourceRule *next;
    char *from, *to;
} SourceRule;

// The latest rule is tried first.
void source_map_add(SourceMap *map, const char *from, const char *to) {
    SourceRule *rule = allocated(malloc(sizeof *rule));
    *rule = (SourceRule){map->first, NULL, allocated(strdup(to))};
    if (from) rule->from = allocated(strdup(source_path(&(SourcePath){0}, &(SourceLine){.file = from})));
    map->first = rule;
}

void source_map_clear(SourceMap *map) {
    for (SourceRule *rule; (rule = map->first); free(rule)) {
        map->first = rule->next;
        free(rule->from);
        free(rule->to);
    }
}

static FILE *open_under(const char *folder, const char *rest) {
    char path[PATH_MAX];
    return (size_t)snprintf(path, sizeof path, "%s/%s", folder, rest) < sizeof path ? source_open_path(path) : NULL;
}

static FILE *open_by_rule(const SourceRule *rule, const char *path) {
    FILE *file = NULL;
    if (!rule->from) {
        for (const char *end = path; !file && end; end = strchr(end + 1, '/')) file = open_under(rule->to, end);
        return file;
    }
    size_t length = strlen(rule->from);
    bool applies = !length || (!strncmp(path, rule->from, length) && path[length] == '/');
    return applies ? open_under(rule->to, path + length) : NULL;
}

static FILE *open_source(const SourceMap *map, const SourceLine *row) {
    SourcePath whole = {0};
    const char *path = source_path(&whole, row);
    FILE *file = NULL;
    for (const SourceRule *rule = map->first; rule && !file && *path; rule = rule->next)
        file = open_by_rule(rule, path);
    return file ?: source_open(row);
}

bool print_source(const SourceMap *map, const SourceLine *row, unsigned first, unsigned last, unsigned marked,
                  FILE *out) {
    errno = 0;
    FILE *file = open_source(map, row);
    if (!file && errno == ENOMEM) out_of_memory();
    if (!file) return false;
    char *buffer = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    for (const char *line; number < last && (line = source_next_line(file, &buffer, &capacity));) {
        if (++number < first) continue;
        fprintf(out, "%s%-5u ", !marked ? "" : number == marked ? "=> " : "   ", number);
        put_string(line, SYNTAX_LINES, out);
        fputc('\n', out);
    }
    if (number < last && !feof(file) && errno == ENOMEM) out_of_memory();
    free(buffer);
    fclose(file);
    return number >= first;
}
