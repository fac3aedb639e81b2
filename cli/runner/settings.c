#include "cli/runner/settings.h"

#include "cli/run.h"
#include "cli/values.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_JOBS = 256 }; // each takes two of the usual 1024 descriptors

static const char usage[] =
    "Usage: hexsim-test [OPTION]... PATH...\n"
    "Run the Hexagon programs in each PATH as tests, each in its own process and scratch folder.\n"
    "\n"
    "Choosing tests:\n"
    "  --filter=REGEX        only those whose names match this extended regular expression\n"
    "  --shard=I/N           only every Nth of them, starting with the Ith (from 1)\n"
    "  --list                print their names instead of running them\n"
    "\n"
    "Running them:\n"
    "  -j, --jobs=N          how many run at once (default: one for each processor)\n"
    "  --timeout=SECONDS     the limit for each (default: 60)\n"
    "  --sandbox=DIR         let each see only DIR, which is its / and its working directory\n"
    "  -X, --hexsim-option=OPTION\n"
    "                        an option of hexsim for all of them; may be repeated\n"
    "\n"
    "Reports:\n"
    "  --junit=FILE          also write JUnit XML\n"
    "  --tap                 print TAP instead of plain lines\n"
    "  --coverage=FILE       write the coverage of all tests together, in lcov's format\n"
    "  -v, --verbose         show the output of tests that pass too\n"
    "  --help, --version\n"
    "\n"
    "The speed gate:\n"
    "  --save-packets=FILE   record how many packets each passing test ran\n"
    "  --check-packets=FILE  fail a test that runs more packets than FILE says\n"
    "  --max-growth=PERCENT  allow that many more (default: 0)\n"
    "\n"
    "Optional files beside a program NAME or NAME.elf:\n"
    "  NAME.args             its arguments, quoted as for a shell; {dir} is the program's folder\n"
    "  NAME.options          options of hexsim, likewise\n"
    "  NAME.stdin            its input, as text; NAME.stdin.bin holds exact bytes\n"
    "  NAME.stdout           the output that it must print; NAME.stdout.bin holds exact bytes\n"
    "  NAME.status           the status with which it must exit (default: 0)\n"
    "\n"
    "Exit status:\n"
    "  0      all tests passed\n"
    "  1      a test failed\n"
    "  125    bad usage, no test was found, or a report could not be written\n";

enum {
    OPTION_CHECK_PACKETS = 256,
    OPTION_COVERAGE,
    OPTION_FILTER,
    OPTION_HELP,
    OPTION_JUNIT,
    OPTION_LIST,
    OPTION_MAX_GROWTH,
    OPTION_SANDBOX,
    OPTION_SAVE_PACKETS,
    OPTION_SHARD,
    OPTION_TAP,
    OPTION_TIMEOUT,
    OPTION_VERSION,
};

static const struct option long_options[] = {
    {"check-packets", required_argument, NULL, OPTION_CHECK_PACKETS},
    {"coverage", required_argument, NULL, OPTION_COVERAGE},
    {"filter", required_argument, NULL, OPTION_FILTER},
    {"help", no_argument, NULL, OPTION_HELP},
    {"hexsim-option", required_argument, NULL, 'X'},
    {"jobs", required_argument, NULL, 'j'},
    {"junit", required_argument, NULL, OPTION_JUNIT},
    {"list", no_argument, NULL, OPTION_LIST},
    {"max-growth", required_argument, NULL, OPTION_MAX_GROWTH},
    {"sandbox", required_argument, NULL, OPTION_SANDBOX},
    {"save-packets", required_argument, NULL, OPTION_SAVE_PACKETS},
    {"shard", required_argument, NULL, OPTION_SHARD},
    {"tap", no_argument, NULL, OPTION_TAP},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

static unsigned default_jobs(void) {
    cpu_set_t processors;
    int count = sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : MAX_JOBS;
    return count < MAX_JOBS ? count : MAX_JOBS;
}

static unsigned parse_jobs(const char *text) {
    uint64_t jobs = parse_count("--jobs", text);
    if (jobs < 1 || jobs > MAX_JOBS) usage_error("--jobs must be from 1 to %d, not %s", MAX_JOBS, text);
    return jobs;
}

static void parse_shard(Settings *settings, const char *text) {
    char *end;
    long shard = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > count || count > INT32_MAX)
        usage_error("--shard needs I/N with I from 1 to N, such as 2/4, not '%s'", text);
    settings->shard = shard - 1;
    settings->shard_count = count;
}

static double parse_percent(const char *text) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 1e9))
        usage_error("--max-growth needs a percentage, such as 2.5, not '%s'", text);
    return percent;
}

const char *within_sandbox(const Settings *settings, const char *path) {
    size_t length = settings->sandbox[1] ? strlen(settings->sandbox) : 0;
    bool within = !strncmp(path, settings->sandbox, length) && (!path[length] || path[length] == '/');
    return within ? path + length : NULL;
}

static void parse_sandbox(Settings *settings, const char *folder) {
    free(settings->sandbox);
    settings->sandbox = realpath(folder, NULL);
    struct stat status;
    if (!settings->sandbox || stat(settings->sandbox, &status) != 0) usage_error("sandbox %s: %m", folder);
    if (!S_ISDIR(status.st_mode)) usage_error("sandbox %s: %s", folder, strerror(ENOTDIR));
}

static void apply_option(Settings *settings, int option) {
    switch (option) {
    case 'j': settings->jobs = parse_jobs(optarg); break;
    case 'v': settings->verbose = true; break;
    case 'X': words_add(&settings->hexsim_options, optarg); break;
    case OPTION_CHECK_PACKETS: settings->check_packets = optarg; break;
    case OPTION_COVERAGE: settings->coverage = optarg; break;
    case OPTION_FILTER: settings->filter = optarg; break;
    case OPTION_JUNIT: settings->junit = optarg; break;
    case OPTION_LIST: settings->list = true; break;
    case OPTION_MAX_GROWTH: settings->max_growth = parse_percent(optarg); break;
    case OPTION_SANDBOX: parse_sandbox(settings, optarg); break;
    case OPTION_SAVE_PACKETS: settings->save_packets = optarg; break;
    case OPTION_SHARD: parse_shard(settings, optarg); break;
    case OPTION_TAP: settings->tap = true; break;
    case OPTION_TIMEOUT: settings->timeout = optarg; break;
    case OPTION_HELP: print_and_exit("%s", usage);
    case OPTION_VERSION: print_and_exit("hexsim-test %s\n", HEXSIM_VERSION);
    default: usage_error("an option of hexsim goes after -X"); // getopt_long has named the fault
    }
}

Settings settings_parse(int argc, char **argv) {
    Settings settings = {.shard_count = 1, .jobs = default_jobs(), .timeout = "60"};
    for (int option; (option = getopt_long(argc, argv, "j:vX:", long_options, NULL)) != -1;)
        apply_option(&settings, option);
    parse_seconds("--timeout", settings.timeout);
    if (settings.max_growth > 0 && !settings.check_packets) usage_error("--max-growth needs --check-packets");
    if (optind == argc) usage_error("no PATH to look for tests in");
    settings.paths = argv + optind;
    return settings;
}
