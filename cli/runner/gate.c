#include "cli/runner/gate.h"

#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "hexsim-packets "
#define FORMAT_VERSION "1"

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

static void set_spelt(Counts *counts, const char *name, uint64_t packets) {
    Count *count = find_spelt(counts, name);
    if (!count) {
        count = allocated(malloc(sizeof *count));
        count->name = allocated(strdup(name));
        allocated(tsearch(count, &counts->tree, compare_counts));
    }
    count->packets = packets;
}

// Gives what is wrong with the line, or NULL.
static const char *read_line(Counts *counts, char *line, bool *has_header) {
    for (char *end = strchr(line, '\0'); end > line && isspace((unsigned char)end[-1]);) *--end = '\0';
    line += strspn(line, " \t");
    if (!*line || *line == '#') return NULL;
    if (strncmp(line, FORMAT_NAME, strlen(FORMAT_NAME)) == 0) {
        *has_header = true;
        return strcmp(line, FORMAT_NAME FORMAT_VERSION) == 0 ? NULL
                                                             : "this hexsim-test reads only format " FORMAT_VERSION;
    }
    if (!*has_header) return "not a file of packet counts, which starts with \"" FORMAT_NAME FORMAT_VERSION "\"";
    char *name;
    errno = 0;
    uint64_t packets = strtoull(line, &name, 10);
    if (!isdigit((unsigned char)*line) || errno || !isblank((unsigned char)*name))
        return "expected a count, a space and a test's name";
    set_spelt(counts, name + strspn(name, " \t"), packets);
    return NULL;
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
        const char *fault = read_line(counts, line, &has_header);
        if (fault) usage_error("%s:%u: %s", path, number, fault);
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
    for (size_t i = 0; i < names->count; i++)
        if (find(&gate->allowed, names->items[i])) return;
    usage_error("%s has no count for %s or any other test here; run from the folder in which it was saved",
                settings->check_packets, names->items[0]);
}

static void check_growth(Gate *gate, Test *test) {
    const Count *allowed = find(&gate->allowed, test->name);
    gate->unknown += !allowed;
    if (!allowed || test->packets <= allowed->packets) return;
    double growth = 100 * (double)(test->packets - allowed->packets) / (double)allowed->packets;
    if (growth <= gate->settings->max_growth) return;
    test_condemn(test, VERDICT_FAILED,
                 formatted("%" PRIu64 " packets, up %.2f%% from %" PRIu64 " (%g%% is allowed)", test->packets, growth,
                           allowed->packets, gate->settings->max_growth));
}

void gate_judge(Gate *gate, Test *test) {
    if (test->verdict == VERDICT_PASSED && gate->settings->check_packets) check_growth(gate, test);
    if (test->verdict != VERDICT_PASSED || !gate->settings->save_packets) return;
    char *spelt = spell(test->name);
    set_spelt(&gate->saved, spelt, test->packets);
    free(spelt);
}

static void write_count(const void *node, VISIT visit, void *out) {
    const Count *count = *(Count *const *)node;
    if (visit == postorder || visit == leaf) fprintf(out, "%" PRIu64 " %s\n", count->packets, count->name);
}

static void write_counts(const Counts *counts, FILE *out) {
    fputs(FORMAT_NAME FORMAT_VERSION "\n", out);
    twalk_r(counts->tree, write_count, out);
}

bool gate_close(Gate *gate) {
    if (gate->file.stream) write_counts(&gate->saved, gate->file.stream);
    bool saved = file_close(&gate->file);
    tdestroy(gate->allowed.tree, free_count);
    tdestroy(gate->saved.tree, free_count);
    return saved;
}
