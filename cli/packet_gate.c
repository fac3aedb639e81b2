#include "cli/packet_gate.h"

#include "cli/test_table.h"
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

static double growth(uint64_t packets, uint64_t saved) {
    return 100 * ((double)packets - (double)saved) / (double)saved;
}

char *describe_growth(const GateOptions *gate, uint64_t packets, uint64_t saved) {
    if (!(growth(packets, saved) > gate->max_growth)) return NULL;
    return formatted("%" PRIu64 " packets, up %.2f%% from %" PRIu64 " (%g%% is allowed)", packets,
                     growth(packets, saved), saved, gate->max_growth);
}

char *describe_shrinking(const GateOptions *gate, uint64_t packets, uint64_t saved) {
    if (!(-growth(packets, saved) > gate->max_growth) || gate->save) return NULL;
    return formatted("%" PRIu64 " packets, down %.2f%% from %" PRIu64 "; save the new count", packets,
                     -growth(packets, saved), saved);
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
    TestTable trial = {TABLE_PACKETS, NULL};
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

static int check(uint64_t packets) {
    const TestRow *allowed = table_find(&gate.allowed, gate.name);
    if (!allowed && gate.options.save) return EXIT_SUCCESS;
    if (!allowed) {
        tell(formatted("%s has no count for it; to save one, add: --save-packets=%s", gate.options.check,
                       gate.options.check));
        return FAILURE_LIMIT;
    }
    char *excess = describe_growth(&gate.options, packets, allowed->number);
    int status = excess ? FAILURE_LIMIT : EXIT_SUCCESS;
    char *change = excess ?: describe_shrinking(&gate.options, packets, allowed->number);
    if (change) tell(change);
    return status;
}

// Runs may save to one file at once. The lock is the folder's, since the file is replaced.
static int save(uint64_t packets) {
    char *copy = realpath(gate.save_path, NULL) ?: allocated(strdup(gate.save_path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    if (folder >= 0) flock(folder, LOCK_EX);
    TestTable table = {TABLE_PACKETS, NULL};
    table_read(&table, gate.save_path, true);
    table_add(&table, gate.name)->number = packets;
    table_write(&table, gate.file.stream);
    table_release(&table);
    Failure failure;
    bool saved = output_close(&gate.file, true, &failure);
    if (folder >= 0) close(folder);
    if (!saved) fprintf(stderr, "hexsim: %s\n", failure.text);
    return saved ? EXIT_SUCCESS : FAILURE_SIMULATOR;
}

int run_gate_close(uint64_t packets) {
    int status = gate.options.check ? check(packets) : EXIT_SUCCESS;
    return !status && gate.options.save ? save(packets) : status;
}
