#include "cli/packet_gate.h"

#include "cli/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

void set_percentage(const Option *option, const char *text) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 1e9))
        usage_error("%s needs a percentage, such as 2.5, not '%s'", option->name, text);
    *(double *)option->field = percent;
}

static GateOptions *gate_of(const Option *option) {
    GateOptions *gate = option->field;
    if (gate_is_on(gate) && gate->kind != option->least)
        usage_error("a run is gated on packets or on cycles, not on both");
    gate->kind = (TableKind)option->least;
    return gate;
}

void set_gate_save(const Option *option, const char *path) { gate_of(option)->save = path; }
void set_gate_check(const Option *option, const char *path) { gate_of(option)->check = path; }

void gate_check_options(const GateOptions *gate) {
    if (gate->max_growth > 0 && !gate->check) usage_error("--max-growth needs --check-packets or --check-cycles");
}

char *describe_missing_count(const GateOptions *gate) {
    return formatted("%s has no count for it; to save one, add: --save-%s=%s", gate->check, table_unit(gate->kind),
                     gate->check);
}

static double growth(uint64_t count, uint64_t saved) { return 100 * ((double)count - (double)saved) / (double)saved; }

char *describe_growth(const GateOptions *gate, uint64_t count, uint64_t saved) {
    if (!(growth(count, saved) > gate->max_growth)) return NULL;
    return formatted("%" PRIu64 " %s, up %.2f%% from %" PRIu64 " (%g%% is allowed)", count, table_unit(gate->kind),
                     growth(count, saved), saved, gate->max_growth);
}

char *describe_shrinking(const GateOptions *gate, uint64_t count, uint64_t saved) {
    if (!(-growth(count, saved) > gate->max_growth) || gate->save) return NULL;
    return formatted("%" PRIu64 " %s, down %.2f%% from %" PRIu64 "; save the new count", count, table_unit(gate->kind),
                     -growth(count, saved), saved);
}

// With a slash at its end, or NULL.
static char *real_folder(const char *path) {
    char *real = realpath(path, NULL), *folder = real ? formatted("%s%s", real, real[1] ? "/" : "") : NULL;
    free(real);
    return folder;
}

char *relative_path(const char *folder, const char *path) {
    char *copy = allocated(strdup(path)), *from = real_folder(folder), *to = real_folder(dirname(copy));
    Text text;
    FILE *out = text_writer(&text);
    if (from && to) {
        size_t shared = 0;
        for (size_t i = 0; from[i] && from[i] == to[i]; i++)
            if (from[i] == '/') shared = i + 1;
        for (const char *at = from + shared; *at; at++) fputs(*at == '/' ? "../" : "", out);
        fputs(to + shared, out);
        if (strrchr(path, '/')) path = strrchr(path, '/') + 1;
    }
    fputs(path, out);
    fclose(out);
    free(copy);
    free(from);
    free(to);
    return text.bytes;
}

static struct {
    GateOptions options;
    char *name;
    TestTable allowed;
    char *save_path; // in full, since the guest may change the working directory
    Output file;
} gate;

static char *name_of(char *const *command) {
    Text text;
    FILE *out = text_writer(&text);
    fputs(*command, out);
    while (*++command) fputc(' ', out), put_word(*command, out);
    fclose(out);
    return text.bytes;
}

static void open_for_saving(const char *path, Urgency *is_urgent) {
    TestTable trial = {gate.options.kind, NULL};
    table_read(&trial, path, true);
    table_release(&trial);
    char *here = allocated(get_current_dir_name());
    gate.save_path = path_from(here, path);
    free(here);
    Failure failure;
    if (!output_open(&gate.file, path, is_urgent, &failure)) usage_error("%s", failure.text);
}

void run_gate_open(const GateOptions *options, char **command, Urgency *is_urgent) {
    gate.options = *options;
    gate.allowed.kind = options->kind;
    *command = relative_path(".", *command);
    gate.name = name_of(command);
    if (options->check) table_read(&gate.allowed, options->check, false);
    if (options->save) open_for_saving(options->save, is_urgent);
}

static void tell(char *text) {
    fputs("hexsim: ", stderr);
    put_string(gate.name, SYNTAX_LINE, stderr);
    fprintf(stderr, ": %s\n", text);
    free(text);
}

static int check(uint64_t count) {
    const TestRow *allowed = table_find(&gate.allowed, gate.name);
    if (!allowed && gate.options.save) return EXIT_SUCCESS;
    if (!allowed) {
        tell(describe_missing_count(&gate.options));
        return FAILURE_LIMIT;
    }
    char *excess = describe_growth(&gate.options, count, allowed->number);
    int status = excess ? FAILURE_LIMIT : EXIT_SUCCESS;
    char *change = excess ?: describe_shrinking(&gate.options, count, allowed->number);
    if (change) tell(change);
    return status;
}

// Runs may save to one file at once. The lock is the folder's, since the file is replaced.
static int save(uint64_t count) {
    char *copy = realpath(gate.save_path, NULL) ?: allocated(strdup(gate.save_path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (folder >= 0) flock(folder, LOCK_EX);
    TestTable table = {gate.options.kind, NULL};
    table_read(&table, gate.save_path, true);
    table_add(&table, gate.name)->number = count;
    table_write(&table, gate.file.stream);
    table_release(&table);
    Failure failure;
    bool saved = output_close(&gate.file, true, &failure);
    if (folder >= 0) close(folder);
    if (!saved) fprintf(stderr, "hexsim: %s\n", failure.text);
    return saved ? EXIT_SUCCESS : FAILURE_SIMULATOR;
}

int run_gate_close(const RunTotals *totals) {
    uint64_t count = gated_count(&gate.options, totals);
    int status = gate.options.check ? check(count) : EXIT_SUCCESS;
    return !status && gate.options.save ? save(count) : status;
}
