#include "cli/runner/gate.h"

#include "cli/runner/layout.h"
#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "hexsim-packets "
#define FORMAT_VERSION "1"
#define HEADER FORMAT_NAME FORMAT_VERSION

static int compare_counts(const void *a, const void *b) {
    return strcmp(((const Count *)a)->name, ((const Count *)b)->name);
}

static void free_count(void *count) {
    free(((Count *)count)->name);
    free(count);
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

static Count *find_spelt(const Counts *counts, const char *name) {
    Count **found = tfind(&(Count){.name = (char *)name}, &counts->tree, compare_counts);
    return found ? *found : NULL;
}

static const Count *find(const Counts *counts, const char *name) {
    char *spelt = spell(name);
    const Count *count = find_spelt(counts, spelt);
    free(spelt);
    return count;
}

static void set_spelt(Counts *counts, const char *name, uint64_t packets, unsigned line) {
    Count *count = find_spelt(counts, name);
    if (!count) {
        count = allocated(malloc(sizeof *count));
        count->name = allocated(strdup(name));
        allocated(tsearch(count, &counts->tree, compare_counts));
    }
    count->packets = packets;
    count->line = line;
}

static void read_count(Counts *counts, const char *line, const char *path, unsigned number) {
    char *name;
    errno = 0;
    uint64_t packets = strtoull(line, &name, 10);
    if (!isdigit((unsigned char)*line) || errno || !isblank((unsigned char)*name))
        usage_error("%s:%u: expected a count, a space and a test's name", path, number);
    name += strspn(name, " \t");
    const Count *earlier = find_spelt(counts, name);
    if (earlier && earlier->packets != packets)
        usage_error("%s:%u: %s has %" PRIu64 " packets here, but %" PRIu64 " on line %u; delete one of the lines", path,
                    number, name, packets, earlier->packets, earlier->line);
    set_spelt(counts, name, packets, number);
}

static char *trim(char *line) {
    for (char *end = strchr(line, '\0'); end > line && isspace((unsigned char)end[-1]);) *--end = '\0';
    return line + strspn(line, " \t");
}

static void read_counts(Counts *counts, const char *path, bool may_be_missing) {
    Text text = text_read(path);
    if (!text.bytes && errno == ENOENT && may_be_missing) return;
    if (!text.bytes) usage_error("%s: %s", path, strerror(errno));
    if (strlen(text.bytes) != text.size) usage_error("%s holds NUL bytes: packet counts are UTF-8 text", path);
    text_normalise(&text);
    bool has_header = false;
    unsigned number = 1;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")); number++) {
        line = trim(line);
        if (!*line || *line == '#') continue;
        if (strcmp(line, HEADER) == 0)
            has_header = true;
        else if (strncmp(line, FORMAT_NAME, strlen(FORMAT_NAME)) == 0)
            usage_error("%s:%u: this hexsim-test reads only format " FORMAT_VERSION, path, number);
        else if (!has_header)
            usage_error("%s:%u: not a file of packet counts, which starts with \"" HEADER "\"", path, number);
        else
            read_count(counts, line, path, number);
    }
    free(text.bytes);
}

void gate_open(Gate *gate, const Settings *settings, const Words *names) {
    *gate = (Gate){.settings = settings};
    if (settings->save_packets) {
        read_counts(&gate->saved, settings->save_packets, true);
        file_open(&gate->file, settings->save_packets);
    }
    if (!settings->check_packets) return;
    read_counts(&gate->allowed, settings->check_packets, false);
    if (settings->save_packets) return;
    for (size_t i = 0; i < names->count; i++)
        if (find(&gate->allowed, names->items[i])) return;
    usage_error("%s has no count for %s or any other test here; run from the folder in which it was saved",
                settings->check_packets, names->items[0]);
}

static void check_growth(Gate *gate, Test *test) {
    const Settings *settings = gate->settings;
    const Count *allowed = find(&gate->allowed, test->name);
    gate->unknown += !allowed;
    if (!allowed && !settings->save_packets)
        test_condemn(test, VERDICT_FAILED,
                     formatted("%s has no count for it; to save one, add: --save-packets=%s", settings->check_packets,
                               settings->check_packets));
    if (!allowed) return;
    double growth = 100 * ((double)test->packets - (double)allowed->packets) / (double)allowed->packets;
    if (growth > settings->max_growth)
        test_condemn(test, VERDICT_FAILED,
                     formatted("%" PRIu64 " packets, up %.2f%% from %" PRIu64 " (%g%% is allowed)", test->packets,
                               growth, allowed->packets, settings->max_growth));
    else if (-growth > settings->max_growth && !settings->save_packets)
        words_take(&test->notices, formatted("%" PRIu64 " packets, down %.2f%% from %" PRIu64 "; save the new count",
                                             test->packets, -growth, allowed->packets));
}

void gate_judge(Gate *gate, Test *test) {
    if (test->packets_partial && counts_packets(gate->settings))
        words_add(&test->notices, "a child process was killed or left running, so the count of packets may vary");
    if (test->verdict == VERDICT_PASSED && gate->settings->check_packets) check_growth(gate, test);
    if (test->verdict != VERDICT_PASSED || !gate->settings->save_packets) return;
    char *spelt = spell(test->name);
    set_spelt(&gate->saved, spelt, test->packets, 0);
    free(spelt);
}

typedef struct Search {
    const char *path;
    Report *report;
} Search;

static void mention_if_gone(const void *node, VISIT visit, void *context) {
    const Count *count = *(Count *const *)node;
    const Search *search = context;
    if (visit != postorder && visit != leaf) return;
    char *name = unspell(count->name);
    if (!is_program(name))
        report_notice(search->report, formatted("%s has a count for %s, which is gone", search->path, count->name));
    free(name);
}

void gate_mention_gone(const Gate *gate, Report *report) {
    const char *checked = gate->settings->check_packets;
    twalk_r(checked ? gate->allowed.tree : gate->saved.tree, mention_if_gone,
            &(Search){checked ?: gate->settings->save_packets, report});
}

static void write_count(const void *node, VISIT visit, void *out) {
    const Count *count = *(Count *const *)node;
    if (visit == postorder || visit == leaf) fprintf(out, "%" PRIu64 " %s\n", count->packets, count->name);
}

static void write_counts(const Counts *counts, FILE *out) {
    fputs(HEADER "\n", out);
    twalk_r(counts->tree, write_count, out);
}

bool gate_close(Gate *gate, bool complete) {
    if (gate->file.stream && complete) write_counts(&gate->saved, gate->file.stream);
    bool saved = complete ? file_close(&gate->file) : file_withhold(&gate->file, "the run was interrupted");
    tdestroy(gate->allowed.tree, free_count);
    tdestroy(gate->saved.tree, free_count);
    return saved;
}
