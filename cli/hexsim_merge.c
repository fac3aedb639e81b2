// The hexsim-merge command.
#include "cli/merge/profiles.h"
#include "cli/merge/stats.h"
#include "cli/option_table.h"
#include "cli/streams.h"
#include "cli/test_table.h"
#include "cli/words.h"
#include "sim/hexsim.h"
#include "sim/observers/cobertura.h"
#include "sim/host/recording.h"

#include <dirent.h>
#include <elf.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

const int usage_status = FAILURE_SIMULATOR;

typedef enum Kind {
    KIND_COVERAGE,
    KIND_PROFILE,
    KIND_STATS,
    KIND_PACKETS,
    KIND_CYCLES,
    KIND_RESULTS,
    KIND_COBERTURA,
    KINDS
} Kind;

static const char *paths[KINDS];
static CoverageFilter filter = {.keeps_toolchain = true}; // the runs have chosen already

static struct {
    Coverage coverage;
    ProfileSum profile;
    StatsSum stats;
    TestTable packets, cycles, results;
    bool found[KINDS];
} sum = {.packets.kind = TABLE_PACKETS, .cycles.kind = TABLE_CYCLES, .results.kind = TABLE_RESULTS};

static void show_version(UNUSED const Option *option, UNUSED const char *value) {
    print_and_exit("hexsim-merge %s\n", HEXSIM_VERSION);
}

static const Option options[] = {
    {HEADING("What to write:")},
    {"--coverage", "FILE", "the sum of the coverage, in lcov's format", TEXT(paths[KIND_COVERAGE])},
    {"--cobertura", "FILE", "the same as Cobertura's XML", TEXT(paths[KIND_COBERTURA])},
    {"--coverage-include", "PATTERN", "cover only these files or folders", INCLUSION(filter)},
    {"--coverage-exclude", "PATTERN", "leave these out; both options may be repeated", EXCLUSION(filter)},
    {"--profile", "FILE", "the sum of the profiles", TEXT(paths[KIND_PROFILE])},
    {"--stats", "FILE", "the sum of the statistics", TEXT(paths[KIND_STATS])},
    {"--packets", "FILE", "all the speed gate's counts of packets", TEXT(paths[KIND_PACKETS])},
    {"--cycles", "FILE", "all its counts of cycles", TEXT(paths[KIND_CYCLES])},
    {"--results", "FILE", "all the results and times that hexsim-test saved", TEXT(paths[KIND_RESULTS])},
    {"--help", NULL, "print this text", SETTER(show_help), .letter = 'h'},
    {"--version", NULL, "print the version", SETTER(show_version)},
    {0},
};

static const CommandLine command_line = {
    .usage = "Usage: hexsim-merge OPTION... PATH...\n"
             "Merge the reports of many runs or shards. Each PATH is a report, or a folder of them.\n",
    .options = options,
    .epilogue = "The exit status is 0, or 125 if nothing is written or an output cannot be.\n",
    .options_anywhere = true,
};

// Not hidden files, nor the drafts of runs that were killed.
static int is_listed(const struct dirent *entry) {
    return entry->d_name[0] != '.' && fnmatch("*.????????.part", entry->d_name, 0) != 0;
}

// A file that is reached in two ways must count once.
static bool is_new(const struct stat *status) {
    static TestTable seen;
    char *identity = formatted("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    TestRow *row = table_add(&seen, identity);
    free(identity);
    return !row->number++;
}

static void find_inputs(const char *path, Words *inputs) {
    struct stat status;
    if (stat(path, &status) != 0) usage_error("%s: %m", path);
    if (!S_ISDIR(status.st_mode)) {
        if (!S_ISREG(status.st_mode)) usage_error("%s is neither an ordinary file nor a folder", path);
        if (is_new(&status)) words_add(inputs, path);
        return;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, is_listed, alphasort);
    if (count < 0) usage_error("%s: %m", path);
    for (int i = 0; i < count; i++) {
        char *inner = formatted("%s/%s", path, entries[i]->d_name);
        find_inputs(inner, inputs);
        free(inner);
        free(entries[i]);
    }
    free((void *)entries);
}

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

// KINDS for a file that adds nothing: an empty shard's, or XML, such as the JUnit report beside the others.
static Kind kind_of(const char *text, const char *path) {
    if (starts_with(text, "# callgrind format\n")) return KIND_PROFILE;
    for (text += strspn(text, " \t\n"); *text == '#'; text += strspn(text, " \t\n")) text += strcspn(text, "\n");
    if (starts_with(text, "TN:") || starts_with(text, "SF:")) return KIND_COVERAGE;
    if (starts_with(text, PACKETS_FORMAT)) return KIND_PACKETS;
    if (starts_with(text, CYCLES_FORMAT)) return KIND_CYCLES;
    if (starts_with(text, RESULTS_FORMAT)) return KIND_RESULTS;
    if (*text == '{') return KIND_STATS;
    if (*text && *text != '<') usage_error("%s is not coverage, a profile, statistics, packet counts or results", path);
    return KINDS;
}

static void add_coverage(Text text, const char *path) {
    FILE *in = allocated(fmemopen(text.bytes, text.size, "r"));
    const char *problem = coverage_merge(&sum.coverage, in);
    if (problem) usage_error("cannot merge the coverage in %s: %s", path, problem);
    fclose(in);
}

static void add_input(const char *path) {
    Text text = text_read(path);
    if (!text.bytes) usage_error("%s: %m", path);
    bool is_for_debugging = starts_with(text.bytes, RECORDING_MAGIC) || starts_with(text.bytes, ELFMAG);
    if (!is_for_debugging && strlen(text.bytes) != text.size)
        usage_error("%s holds NUL bytes: reports are UTF-8 text", path);
    text_normalise(&text);
    Kind kind = is_for_debugging ? KINDS : kind_of(text.bytes, path);
    if (kind != KINDS) sum.found[kind] = true;
    if (kind == KIND_COVERAGE && (paths[kind] || paths[KIND_COBERTURA])) add_coverage(text, path);
    if (kind == KIND_PROFILE && paths[kind]) profiles_add(&sum.profile, text, path);
    if (kind == KIND_STATS && paths[kind]) stats_add(&sum.stats, text, path);
    if (kind == KIND_PACKETS && paths[kind]) table_read(&sum.packets, path, false);
    if (kind == KIND_CYCLES && paths[kind]) table_read(&sum.cycles, path, false);
    if (kind == KIND_RESULTS && paths[kind]) table_read(&sum.results, path, false);
    free(text.bytes);
}

static void write_sum(Kind kind, FILE *out) {
    char *here = getcwd(NULL, 0);
    if (kind == KIND_COVERAGE && !coverage_write(&sum.coverage, out)) out_of_memory();
    if (kind == KIND_COBERTURA && !cobertura_write(&sum.coverage, here, out)) out_of_memory();
    if (kind == KIND_PROFILE) profiles_write(&sum.profile, out);
    if (kind == KIND_STATS) stats_write(&sum.stats, out);
    if (kind == KIND_PACKETS) table_write(&sum.packets, out);
    if (kind == KIND_CYCLES) table_write(&sum.cycles, out);
    if (kind == KIND_RESULTS) table_write(&sum.results, out);
    free(here);
}

static void check_sums(void) {
    sum.found[KIND_COBERTURA] = sum.found[KIND_COVERAGE];
    for (Kind kind = 0; kind < KINDS; kind++)
        if (paths[kind] && !sum.found[kind]) usage_error("found no report that belongs in %s", paths[kind]);
    if ((paths[KIND_COVERAGE] || paths[KIND_COBERTURA]) && coverage_filter(&sum.coverage, &filter) != FILTERED_SOME)
        usage_error("the coverage has no source file, or the filters leave none");
}

static bool never(void) { return false; }

int main(int argc, char **argv) {
    static Words inputs;
    static Output outputs[KINDS];
    char **operands = options_parse(&command_line, argc, argv);
    bool wanted = false;
    for (Kind kind = 0; kind < KINDS; kind++) wanted |= paths[kind] != NULL;
    if (!wanted) usage_error("nothing to write: add an option such as --coverage=FILE");
    if (!*operands) usage_error("no PATH to look for reports in");
    reserve_standard_streams();
    survive_failed_writes();
    for (; *operands; operands++) find_inputs(*operands, &inputs);
    Failure failure;
    // A sum that is among its own inputs would count everything again.
    for (size_t i = 0; i <= inputs.count; i++)
        if (!outputs_are_safe(paths, KINDS, &(Inputs){.files = {inputs.count ? inputs.items[i] : NULL}}, &failure))
            usage_error("%s", failure.text);
    for (size_t i = 0; i < inputs.count; i++) add_input(inputs.items[i]);
    check_sums();
    for (Kind kind = 0; kind < KINDS; kind++)
        if (paths[kind] && !output_open(&outputs[kind], paths[kind], never, &failure)) usage_error("%s", failure.text);
    for (Kind kind = 0; kind < KINDS; kind++) {
        if (paths[kind]) write_sum(kind, outputs[kind].stream);
        if (!output_close(&outputs[kind], true, &failure)) usage_error("%s", failure.text);
    }
    return EXIT_SUCCESS;
}
