// A front end that takes hexagon-sim's command line, and ends as it does.
#include "cli/hexagon_sim_output.h"
#include "cli/run.h"
#include "cli/values.h"
#include "sim/core/report.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const int usage_status = FAILURE_SIMULATOR;

enum { DEFAULT_FILL = 0x1f, CRASH_STATUS = 255 };

static const char usage[] =
    "Usage: hexagon-sim [OPTION]... PROGRAM [OPTION]... [-- ARG...]\n"
    "       hexagon-sim [OPTION]... -- PROGRAM [ARG]...\n"
    "hexsim with the command line of hexagon-sim, for standalone programs.\n"
    "\n"
    "  -mvNN, --mvNN, --march vNN  the core: v60 (v60a_512), v62, v65, v66, v67, v68, v69, v71 or v73\n"
    "  -r, --simulated_returnval   exit with the program's status, instead of 0\n"
    "  -q, --quiet                 print neither the core nor notes on options\n"
    "  --hvx_length 64|128         the vector length at the start\n"
    "  --usefs DIR                 also look there for the files that the program reads\n"
    "  --pmu_statsfile FILE        write event counts\n"
    "  -S, --statsfile FILE        write the counts of the summary\n"
    "  --ihist FILE                write how often each instruction ran\n"
    "  -t, --pctrace FILE          write hexsim's trace; likewise --pctrace_min, --pctrace_nano and --memtrace\n"
    "  --pcfilter FIRST-LAST       trace only these addresses\n"
    "  -I, --sim_in FILE           the program's standard input; likewise -O, --sim_out and -E, --sim_err\n"
    "  --plimit N                  stop after N pcycles\n"
    "  -G, --gdbserv PORT          wait for a debugger on 127.0.0.1:PORT\n"
    "  --memfill BYTE              what untouched memory holds (default: 0x1f)\n"
    "  --allow-host-commands, --allow-misaligned, --arch, --engine\n"
    "                              as in hexsim\n"
    "  --help, --version\n"
    "\n"
    "--mhmx, for the matrix unit, is refused. Accepted, but without effect:\n";

typedef struct Settings {
    RunOptions run; // first, so that its hooks can find the rest
    bool quiet, returns_status;
    const char *variant; // of the core, if it is not the one that is simulated
    const char *pmu_file, *stats_file;
    Output pmu, stats;
} Settings;

typedef struct Option {
    const char *name;
    char letter;
    bool has_value;
    void (*apply)(Settings *settings, const char *value); // or NULL if it has no effect
    const char *reason;                                   // why not, if that needs saying
} Option;

static void set_core(Settings *settings, const char *name) {
    int digits = *name ? (int)strspn(name + 1, "0123456789") : 0;
    char core[16];
    snprintf(core, sizeof core, "%.*s", 1 + digits, name);
    bool earlier = !strcmp(core, "v5") || !strcmp(core, "v55"); // their code runs on V60
    settings->run.machine.arch = earlier ? ARCH_V60 : parse_arch("the core", core);
    settings->variant = earlier || (name[1 + digits] && strcmp(name, "v60a_512") != 0) ? name : NULL;
}

static uint64_t parse_number(const char *option, const char *text, uint64_t limit) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 0);
    if (!isdigit((unsigned char)*text) || *end || errno) usage_error("%s needs a whole number, not '%s'", option, text);
    if (number > limit) usage_error("%s is at most %llu, not %s", option, (unsigned long long)limit, text);
    return number;
}

static void set_trace(Settings *settings, const char *path) {
    const char **trace = &settings->run.observers.paths[REPORT_TRACE];
    if (*trace) fprintf(stderr, "hexagon-sim: %s is not written, since the trace in %s has everything\n", path, *trace);
    *trace = *trace ?: path;
}

static void show_help(Settings *settings, const char *value);

#define ACTION(name, statement)                               \
    static void name(Settings *settings, const char *value) { \
        (void)settings, (void)value;                          \
        statement;                                            \
    }

ACTION(set_returns_status, settings->returns_status = true)
ACTION(set_quiet, settings->quiet = true)
ACTION(set_length, settings->run.machine.vector_bytes = parse_vector_bytes("--hvx_length", value))
ACTION(set_directory, settings->run.machine.standalone.search_directory = value)
ACTION(set_pmu_file, settings->pmu_file = value)
ACTION(set_stats_file, settings->stats_file = value)
ACTION(set_histogram, settings->run.observers.paths[REPORT_HISTOGRAM] = value)
ACTION(set_filter, settings->run.observers.traced_addresses = parse_range("--pcfilter", value))
ACTION(set_input, settings->run.machine.standalone.streams[0] = value)
ACTION(set_output, settings->run.machine.standalone.streams[1] = value)
ACTION(set_errors, settings->run.machine.standalone.streams[2] = value)
ACTION(set_limit, settings->run.max_packets = parse_number("--plimit", value, UINT64_MAX) / CYCLES_PER_PACKET)
ACTION(set_fill, settings->run.machine.standalone.memory_fill = parse_number("--memfill", value, UINT8_MAX))
ACTION(set_debugger, settings->run.debugger = debug_remotely; settings->run.debug.port = parse_port("--gdbserv", value))
ACTION(allow_commands, settings->run.machine.standalone.allow_host_commands = true)
ACTION(allow_misaligned, settings->run.machine.allow_misaligned = true)
ACTION(set_engine, settings->run.machine.engine.kind = parse_engine("--engine", value))
ACTION(refuse_matrix_unit, usage_error("--mhmx asks for the matrix unit, which is not simulated"))
ACTION(show_version, print_and_exit("hexagon-sim (hexsim %s)\n", HEXSIM_VERSION))

#define FLAG(text, ...) {.name = text, __VA_ARGS__}
#define VALUED(text, ...) {.name = text, .has_value = true, __VA_ARGS__}

static const char untimed[] = "there is no timing model, so cycle counts are the untimed ones, 2 for each packet";

// clang-format off
static const Option options[] = {
    VALUED("march", .apply = set_core),
    FLAG("simulated_returnval", .letter = 'r', .apply = set_returns_status),
    FLAG("quiet", .letter = 'q', .apply = set_quiet),
    VALUED("hvx_length", .apply = set_length),
    VALUED("usefs", .apply = set_directory),
    VALUED("pmu_statsfile", .apply = set_pmu_file),
    VALUED("statsfile", .letter = 'S', .apply = set_stats_file),
    VALUED("ihist", .apply = set_histogram),
    VALUED("pctrace", .letter = 't', .apply = set_trace),
    VALUED("pctrace_min", .letter = 'u', .apply = set_trace),
    VALUED("pctrace_nano", .apply = set_trace),
    VALUED("memtrace", .letter = 'm', .apply = set_trace),
    VALUED("pcfilter", .apply = set_filter),
    VALUED("sim_in", .letter = 'I', .apply = set_input),
    VALUED("sim_out", .letter = 'O', .apply = set_output),
    VALUED("sim_err", .letter = 'E', .apply = set_errors),
    VALUED("plimit", .apply = set_limit),
    VALUED("memfill", .apply = set_fill),
    VALUED("gdbserv", .letter = 'G', .apply = set_debugger),
    VALUED("mhmx", .apply = refuse_matrix_unit),
    FLAG("help", .letter = 'h', .apply = show_help),
    FLAG("version", .apply = show_version),

    // hexsim's own, most of which its messages may advise.
    FLAG("allow-host-commands", .apply = allow_commands),
    FLAG("allow-misaligned", .apply = allow_misaligned),
    VALUED("arch", .apply = set_core),
    VALUED("engine", .apply = set_engine),

    FLAG("timing", .reason = untimed),
    FLAG("timing_nodbc", .reason = untimed),
    VALUED("packet_analyze", .reason = untimed),
    VALUED("cosim_file", .reason = "device plug-ins are not loaded, so a program that needs them will not work"),
    VALUED("rtos", .reason = "QuRT is not supported"),
    FLAG("profile", .letter = 'p', .reason = "no gprof data is written; use hexsim --profile=FILE"),
    FLAG("reconnect"), VALUED("connection_timeout"), FLAG("interactive"), VALUED("symfile"), VALUED("coredump"),
    VALUED("coproctrace"), VALUED("uarchtrace"), VALUED("bustrace", .letter = 'b'),
    VALUED("dcachetrace"), VALUED("icachetrace"), VALUED("l2cachetrace"), VALUED("stalltrace"),
    VALUED("timefilter_ns"),
    VALUED("l2tcm_base"), VALUED("subsystem_base"), VALUED("l2cfg_base"), VALUED("etm_base"),
    FLAG("tcm"), VALUED("tcm:lowaddr"), VALUED("tcm:highaddr"), VALUED("ahb:lowaddr"), VALUED("ahb:highaddr"),
    VALUED("axi2:lowaddr"), VALUED("axi2:highaddr"), VALUED("dsp_clock"), VALUED("buspenalty"), VALUED("busratio"),
    VALUED("ahbbuspenalty"), VALUED("ahbbusratio"), VALUED("axi2buspenalty"), VALUED("axi2busratio"),
    VALUED("nullptr"), VALUED("memfill_rand"), VALUED("fastforward"), FLAG("bypass_idle"),
    VALUED("archstring"), VALUED("archsim_opts"), FLAG("debug"), FLAG("verbose"), FLAG("build_tag"),
};
// clang-format on

enum { OPTION_COUNT = sizeof options / sizeof *options, FIRST_OPTION = 256, NOT_AN_OPTION = 1 };

static void show_help(Settings *settings, const char *value) {
    enum { WIDTH = 80 };
    (void)settings, (void)value;
    fputs(usage, stdout);
    for (int i = 0, column = 0; i < OPTION_COUNT; i++) {
        if (column > WIDTH) column = printf("\n") - 1;
        if (!options[i].apply) column += printf("%s --%s", column ? "" : " ", options[i].name);
    }
    print_and_exit("\n");
}

static int index_of(int found) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (found == FIRST_OPTION + i || found == options[i].letter) return i;
    return -1;
}

// Marks the options given, and moves the program and its arguments to argv[1] and on.
static void read_options(Settings *settings, int argc, char **argv, bool *given) {
    struct option names[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT] = "-:", *letter = letters + strlen(letters), **kept = argv + 1;
    for (int i = 0; i < OPTION_COUNT; i++) {
        names[i] = (struct option){options[i].name, options[i].has_value, NULL, FIRST_OPTION + i};
        if (options[i].letter) *letter++ = options[i].letter;
        if (options[i].letter && options[i].has_value) *letter++ = ':';
    }
    for (;;) {
        if (optind < argc && !strncmp(argv[optind], "--mv", 4)) argv[optind]++;
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, letters, names, NULL), index = index_of(found);
        if (found == -1) break;
        if (found == NOT_AN_OPTION)
            *kept++ = optarg;
        else if (found == 'm' && *optarg == 'v' && optarg != argv[optind - 1]) // with a space, -m is the memory trace
            set_core(settings, optarg);
        else if (index < 0 || !strncmp(word, "-mhmx", 5))
            usage_error(found == ':' ? "%s needs a value" : "unknown option %s", word);
        else if (options[index].apply)
            options[index].apply(settings, optarg);
        else
            given[index] = true;
    }
    memmove((void *)kept, (void *)(argv + optind), (argc + 1 - optind) * sizeof *argv);
}

static void note_idle_options(const Settings *settings, const bool *given) {
    if (settings->variant)
        fprintf(stderr, "hexagon-sim: the core %s is simulated as plain v%x\n", settings->variant,
                settings->run.machine.arch);
    for (int i = 0; i < OPTION_COUNT; i++)
        if (given[i])
            fprintf(stderr, "hexagon-sim: --%s has no effect%s%s\n", options[i].name, options[i].reason ? ": " : "",
                    options[i].reason ?: "");
}

static bool before(RunOptions *run, const Machine *machine, Failure *failure) {
    Settings *settings = (Settings *)run;
    if (!settings->quiet) print_revision(machine, stderr);
    return (!settings->pmu_file || output_open(&settings->pmu, settings->pmu_file, run_is_urgent, failure)) &&
           (!settings->stats_file || output_open(&settings->stats, settings->stats_file, run_is_urgent, failure));
}

static bool write_file(Output *file, const Machine *machine, MachineHalt halt, void (*print)(const Machine *, FILE *)) {
    if (!file->stream) return true;
    print(machine, file->stream);
    CutShort cause = halt_cut_short(halt);
    if (*cause.text) fprintf(file->stream, "cut short by %s\n", cause.text);
    Failure failure;
    if (output_close(file, true, &failure)) return true;
    fprintf(stderr, "hexagon-sim: %s\n", failure.text);
    return false;
}

static int after(RunOptions *run, const Machine *machine, MachineHalt halt, int status) {
    Settings *settings = (Settings *)run;
    if (halt.kind == HALT_FAULT) print_crash(machine, halt, stderr);
    fputs("\nDone!\n", stderr);
    print_counts(machine, stderr);
    bool written = write_file(&settings->pmu, machine, halt, print_pmu_events);
    written &= write_file(&settings->stats, machine, halt, print_counts);
    if (halt.kind == HALT_FAULT || halt.kind == HALT_EXITED)
        status = !settings->returns_status ? 0 : halt.kind == HALT_FAULT ? CRASH_STATUS : status;
    return status || written ? status : FAILURE_SIMULATOR;
}

int main(int argc, char **argv) {
    static Settings settings; // its files may be open when main returns
    settings.run = run_defaults();
    MachineOptions *machine = &settings.run.machine;
    machine->max_memory = MAX_MEMORY; // it has no option for more
    machine->os = OS_STANDALONE;
    machine->standalone.memory_fill = DEFAULT_FILL;
    settings.run.before = before;
    settings.run.after = after;

    bool given[OPTION_COUNT] = {0};
    read_options(&settings, argc, argv, given);
    if (!argv[1]) usage_error("no program to run");
    if (!settings.quiet) note_idle_options(&settings, given);
    machine->program = argv[1];
    machine->arguments = argv + 1;
    return run_program(&settings.run);
}
