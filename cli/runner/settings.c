#include "cli/runner/settings.h"

#include "cli/option_table.h"
#include "cli/output_name.h"
#include "cli/text.h"
#include "sim/hexsim.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_JOBS = 256 };

static Settings parsed;

static unsigned default_jobs(void) {
    cpu_set_t processors;
    int count = sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : MAX_JOBS;
    return count < MAX_JOBS ? count : MAX_JOBS;
}

static void set_shard(UNUSED const Option *option, const char *text) {
    char *end;
    long shard = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > count || count > INT32_MAX)
        usage_error("--shard needs I/N with I from 1 to N, such as 2/4, not '%s'", text);
    parsed.shard = shard - 1;
    parsed.shard_count = count;
}

const char *within_sandbox(const Settings *settings, const char *path) {
    size_t length = settings->sandbox[1] ? strlen(settings->sandbox) : 0;
    bool within = !strncmp(path, settings->sandbox, length) && (!path[length] || path[length] == '/');
    return within ? path + length : NULL;
}

static void set_sandbox(UNUSED const Option *option, const char *folder) {
    free(parsed.sandbox);
    parsed.sandbox = realpath(folder, NULL);
    struct stat status;
    if (!parsed.sandbox || stat(parsed.sandbox, &status) != 0) usage_error("sandbox %s: %m", folder);
    if (!S_ISDIR(status.st_mode)) usage_error("sandbox %s: %s", folder, strerror(ENOTDIR));
}

static void pass_on(const Option *option, const char *value) {
    words_take(&parsed.hexsim_options, formatted("%s=%s", option->name, value));
}

static void pass_on_checks(const Option *option, const char *list) {
    Option own = *option;
    own.field = &(unsigned){0};
    set_checks(&own, list);
    pass_on(option, list ?: "default");
}

// A test runs in a folder of its own.
static void pass_on_path(const Option *option, const char *path) {
    char *whole = realpath(path, NULL);
    if (!whole) usage_error("cannot read %s: %m", path);
    pass_on(option, whole);
    free(whole);
}

static void add_option(UNUSED const Option *option, const char *word) { words_add(&parsed.hexsim_options, word); }

static void add_name_exclusion(UNUSED const Option *option, const char *pattern) {
    words_add(&parsed.exclusions, pattern);
}

static void show_version(UNUSED const Option *option, UNUSED const char *value) {
    print_and_exit("hexsim-test %s\n", HEXSIM_VERSION);
}

static const Option options[] = {
    {HEADING("Choosing tests:")},
    {"--ctest", "DIR", "those that CTest lists in this build folder, in place of a PATH", TEXT(parsed.ctest)},
    {"--meson", "DIR", "those that Meson lists in this one", TEXT(parsed.meson)},
    {"--filter", "REGEX", "only those whose names match this extended regular expression", TEXT(parsed.filter)},
    {"--exclude", "REGEX", "none whose name matches this one; may be repeated", SETTER(add_name_exclusion)},
    {"--rerun-failed", "FILE", "only those that failed or did not finish, by these saved results",
     TEXT(parsed.rerun_failed)},
    {"--shard", "I/N", "only every Nth of them, starting with the Ith (from 1)", SETTER(set_shard)},
    {"--balance", "FILE", "make shards of equal time instead, by these saved results", TEXT(parsed.balance)},
    {"--list", NULL, "print their names instead of running them", FLAG(parsed.list)},

    {HEADING("Running them:")},
    {"--jobs", "N", "how many run at once (default: one for each processor)", COUNT(parsed.jobs, 1, MAX_JOBS),
     .letter = 'j'},
    {"--timeout", "SECONDS", "the limit for each (default: 60)", TEXT(parsed.timeout)},
    {"--sandbox", "DIR", "let each see only DIR, which is its / and its working directory", SETTER(set_sandbox)},
    {"--env", "NAME[=VALUE]", "give each this variable, also in a sandbox and under the gate", SETTER(pass_on)},
    {"--skip-status", "N", "the exit status by which a test says that it is skipped",
     COUNT(parsed.skip_status, 1, UINT8_MAX)},
    {"--repeat", "N", "run each until it fails, at most N times, with a new schedule seed each time",
     COUNT(parsed.repeat, 1, INT32_MAX)},
    {"--schedule-seed", "N", "the first such seed (default: 0)", COUNT(parsed.schedule_seed, 0, UINT64_MAX)},
    {"--check", "[LIST]", "fail a test in which hexsim's checker finds a bug", SETTER(pass_on_checks)},
    {"--suppressions", "FILE", "but for those that FILE names", SETTER(pass_on_path)},
    {"--fail-fast", NULL, "stop at the first failure", FLAG(parsed.fail_fast)},
    {"--hexsim-option", "OPTION", "an option of hexsim for all of them; may be repeated", SETTER(add_option),
     .letter = 'X'},

    {HEADING("Reports:")},
    {"--junit", "FILE", "also write JUnit XML", TEXT(parsed.junit)},
    {"--tap", NULL, "print TAP instead of plain lines", FLAG(parsed.tap)},
    {"--coverage", "FILE", "write the coverage of all tests together, in lcov's format", TEXT(parsed.coverage)},
    {"--cobertura", "FILE", "write it as Cobertura's XML", TEXT(parsed.cobertura)},
    {"--coverage-include", "PATTERN", "cover only these files or folders (default: all but the toolchain's)",
     INCLUSION(parsed.coverage_filter)},
    {"--coverage-exclude", "PATTERN", "leave these out; both options may be repeated",
     EXCLUSION(parsed.coverage_filter)},
    {"--save-results", "FILE", "record each test's result and time", TEXT(parsed.save_results)},
    {"--artefacts", "DIR", "record each test, and keep the recording and the files of one that fails",
     TEXT(parsed.artefacts)},
    {"--verbose", NULL, "show the output of tests that pass too", FLAG(parsed.verbose), .letter = 'v'},
    {"--help", NULL, "print this text", SETTER(show_help), .letter = 'h'},
    {"--version", NULL, "print the version", SETTER(show_version)},

    {HEADING("The speed gate:")},
    {"--save-packets", "FILE", "record how many packets each passing test ran", GATE_SAVE(parsed.gate, TABLE_PACKETS)},
    {"--check-packets", "FILE", "fail a test that runs more packets than FILE says, or is not in it",
     GATE_CHECK(parsed.gate, TABLE_PACKETS)},
    {"--save-cycles", "FILE", "as --save-packets, but with the cycles of the timing model",
     GATE_SAVE(parsed.gate, TABLE_CYCLES)},
    {"--check-cycles", "FILE", "likewise", GATE_CHECK(parsed.gate, TABLE_CYCLES)},
    {"--max-growth", "PERCENT", "allow that many more (default: 0)", PERCENTAGE(parsed.gate.max_growth)},
    {0},
};

static const CommandLine command_line = {
    .usage = "Usage: hexsim-test [OPTION]... PATH...\n"
             "  or:  hexsim-test [OPTION]... --ctest=DIR|--meson=DIR\n"
             "Run the Hexagon programs in each PATH as tests, each in its own process and scratch folder.\n",
    .options = options,
    .epilogue = "Optional files beside a program NAME or NAME.elf:\n"
                "  NAME.args             its arguments, quoted as for a shell; {dir} is the program's folder\n"
                "  NAME.options          options of hexsim, likewise\n"
                "  NAME.stdin            its input, as text; NAME.stdin.bin holds exact bytes\n"
                "  NAME.stdout           the output that it must print; NAME.stdout.bin holds exact bytes\n"
                "  NAME.status           the status with which it must exit (default: 0)\n"
                "\n"
                "Exit status:\n"
                "  0      all tests passed or were skipped\n"
                "  1      a test failed\n"
                "  125    bad usage, no test was found, or a report could not be written\n",
    .options_anywhere = true,
    .unknown_hint = "an option of hexsim goes after -X",
};

Settings settings_parse(int argc, char **argv) {
    parsed = (Settings){.shard_count = 1, .jobs = default_jobs(), .timeout = "60", .repeat = 1, .skip_status = -1};
    parsed.paths = options_parse(&command_line, argc, argv);
    parse_seconds("--timeout", parsed.timeout);
    gate_check_options(&parsed.gate);
    if (parsed.coverage_filter.count && !wants_coverage(&parsed))
        usage_error("a filter of the coverage needs --coverage=FILE");
    int sources = !!*parsed.paths + !!parsed.ctest + !!parsed.meson;
    if (!sources) usage_error("no PATH to look for tests in");
    if (sources > 1) usage_error("tests come from only one of PATH, --ctest and --meson");
    const char **outputs[] = {&parsed.junit, &parsed.coverage, &parsed.cobertura, &parsed.save_results,
                              &parsed.gate.save};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) expand_output_name(outputs[i], "hexsim-test");
    return parsed;
}
