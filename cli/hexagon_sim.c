// A front end that takes hexagon-sim's command line, and ends as it does.
#include "cli/board_options.h"
#include "cli/hexagon_sim_output.h"
#include "cli/options.h"
#include "cli/text.h"
#include "sim/core/report.h"
#include "base/allocate.h"

#include <string.h>
#include <sys/param.h>

const int usage_status = FAILURE_SIMULATOR;

enum { DEFAULT_FILL = 0x1f, CRASH_STATUS = 255, UNSET = -1 };

enum { SUMMARY_PMU, SUMMARY_COUNTS };

static RunOptions run;

static struct {
    bool quiet, returns_status;
    bool is_timed;
    uint64_t max_cycles;
    int bus_penalty, bus_ratio, megahertz; // or UNSET
    const char *variant;                   // of the core, if it is not the one that is simulated
    Output summaries[SUMMARY_COUNT];
    const Option *idle[MAX_ROWS]; // the options given that have no effect, once each
} settings = {.max_cycles = UINT64_MAX, .bus_penalty = UNSET, .bus_ratio = UNSET, .megahertz = UNSET};

static void set_core(UNUSED const Option *option, const char *name) {
    int digits = *name ? (int)strspn(name + 1, "0123456789") : 0;
    char core[16];
    snprintf(core, sizeof core, "%.*s", 1 + digits, name);
    bool earlier = !strcmp(core, "v5") || !strcmp(core, "v55"); // their code runs on V60
    run.machine.core.arch = earlier ? ARCH_V60 : parse_arch("the core", core);
    settings.variant = earlier || (name[1 + digits] && strcmp(name, "v60a_512") != 0) ? name : NULL;
}

static void set_trace(UNUSED const Option *option, const char *path) {
    const char **trace = &run.observers.paths[REPORT_TRACE];
    if (*trace) fprintf(stderr, "hexagon-sim: %s is not written, since the trace in %s has everything\n", path, *trace);
    *trace = *trace ?: path;
}

static void set_port(const Option *option, const char *port) {
    run.debugger = debug_remotely;
    run.debug.port = parse_count_within(option->name, port, 0, UINT16_MAX);
}

static void refuse_matrix_unit(UNUSED const Option *option, UNUSED const char *value) {
    usage_error("--mhmx asks for the matrix unit, which is not simulated");
}

static void show_version(UNUSED const Option *option, UNUSED const char *value) {
    print_and_exit("hexagon-sim (hexsim %s)\n", HEXSIM_VERSION);
}

static void note_idle(const Option *option, UNUSED const char *value) {
    const Option **slot = settings.idle;
    while (*slot && *slot != option) slot++;
    *slot = option;
}

#define IDLE(name, argument, reason) {name, argument, reason, SETTER(note_idle)}
#define IDLE_FLAG(name) IDLE(name, NULL, NULL)
#define IDLE_VALUE(name) IDLE(name, "VALUE", NULL)

static const Option options[] = {
    {HEADING("The run:")},
    {"--march", "CORE", "the core; likewise -mvNN and --mvNN", SETTER(set_core), .choices = core_names},
    {"--simulated_returnval", NULL, "exit with the program's status, instead of 0", FLAG(settings.returns_status),
     .letter = 'r'},
    {"--quiet", NULL, "print neither the core nor notes on options", FLAG(settings.quiet), .letter = 'q'},
    {"--hvx_length", "BYTES", "the vector length at the start (default: what the file shows)",
     VECTOR_LENGTH(run.machine.core.vector_bytes)},
    {"--usefs", "DIR", "also look there for the files that the program reads",
     TEXT(run.machine.standalone.search_directory)},
    {"--sim_in", "FILE", "the program's standard input", TEXT(run.machine.standalone.streams[0]), .letter = 'I'},
    {"--sim_out", "FILE", "its standard output", TEXT(run.machine.standalone.streams[1]), .letter = 'O'},
    {"--sim_err", "FILE", "its standard error", TEXT(run.machine.standalone.streams[2]), .letter = 'E'},
    {"--plimit", "N", "stop after N pcycles", COUNT(settings.max_cycles, 0, UINT64_MAX)},
    {"--memfill", "BYTE", "what untouched memory holds (default: 0x1f)",
     COUNT(run.machine.standalone.memory_fill, 0, UINT8_MAX)},
    {"--cosim_file", "FILE", "the devices: lines for qtimer.so and l2vic.so", TEXT(run.cosim_path)},
    {"--subsystem_base", "ADDRESS", "where the configuration table says they are",
     SUBSYSTEM_BASE(run.machine.standalone)},
    {"--gdbserv", "PORT", "wait for a debugger on 127.0.0.1:PORT", SETTER(set_port), .letter = 'G'},
    {"--mhmx", "N", "refused: the matrix unit is not simulated", SETTER(refuse_matrix_unit)},
    {"--help", NULL, "print this text", SETTER(show_help), .letter = 'h'},
    {"--version", NULL, "print the version", SETTER(show_version)},

    {HEADING("Timing:")},
    {"--timing", NULL, "count cycles with hexsim's timing model, instead of 2 for each packet",
     FLAG(settings.is_timed)},
    {"--timing_nodbc", NULL, "the same", FLAG(settings.is_timed)},
    {"--buspenalty", "N", "with that, bus cycles for an access to memory (default: 75)",
     COUNT(settings.bus_penalty, 0, 1000)},
    {"--busratio", "N", "processor cycles in a bus cycle (default: 2)", COUNT(settings.bus_ratio, 0, 64)},
    {"--dsp_clock", "MHZ", "the processor's clock (default: 1000)", COUNT(settings.megahertz, 0, 100000)},

    {HEADING("Reports:")},
    {"--pmu_statsfile", "FILE", "write event counts", TEXT(run.summary_paths[SUMMARY_PMU])},
    {"--statsfile", "FILE", "write the counts of the summary", TEXT(run.summary_paths[SUMMARY_COUNTS]), .letter = 'S'},
    {"--ihist", "FILE", "write how often each instruction ran", TEXT(run.observers.paths[REPORT_HISTOGRAM])},
    {"--pctrace", "FILE", "write hexsim's trace", SETTER(set_trace), .letter = 't'},
    {"--pctrace_min", "FILE", "the same", SETTER(set_trace), .letter = 'u'},
    {"--pctrace_nano", "FILE", "the same", SETTER(set_trace)},
    {"--memtrace", "FILE", "the same", SETTER(set_trace), .letter = 'm'},
    {"--pcfilter", "FIRST-LAST", "trace only these addresses", RANGE(run.observers.traced_addresses)},

    // hexsim's messages may advise most of these.
    {HEADING("As in hexsim:"), .names_only = true},
    {"--allow-host-commands", FLAG(run.machine.standalone.allow_host_commands)},
    {"--allow-misaligned", FLAG(run.machine.core.allow_misaligned)},
    {"--arch", "CORE", SETTER(set_core)},
    {"--hvx-length", "BYTES", VECTOR_LENGTH(run.machine.core.vector_bytes)},
    {"--hardware-threads", "N", COUNT(run.machine.core.hardware_threads, 1, MAX_HARDWARE_THREADS)},
    {"--subsystem-base", "ADDRESS", SUBSYSTEM_BASE(run.machine.standalone)},
    {"--engine", "NAME", CHOICE(run.machine.core.engine.kind, engine_names)},

    {HEADING("Accepted, but without effect:"), .names_only = true},
    IDLE("--packet_analyze", "FILE", "for the stalls of each packet, use hexsim --annotate"),
    IDLE("--rtos", "FILE", "no plug-in is loaded, so QuRT's threads are not shown"),
    {"--profile", NULL, "no gprof data is written; use hexsim --profile=FILE", SETTER(note_idle), .letter = 'p'},
    {"--bustrace", "FILE", SETTER(note_idle), .letter = 'b'},
    // clang-format off
    IDLE_FLAG("--reconnect"), IDLE_VALUE("--connection_timeout"), IDLE_FLAG("--interactive"), IDLE_VALUE("--symfile"),
    IDLE_VALUE("--coredump"), IDLE_VALUE("--coproctrace"), IDLE_VALUE("--uarchtrace"), IDLE_VALUE("--dcachetrace"),
    IDLE_VALUE("--icachetrace"), IDLE_VALUE("--l2cachetrace"), IDLE_VALUE("--stalltrace"),
    IDLE_VALUE("--timefilter_ns"), IDLE_VALUE("--l2tcm_base"),
    IDLE_VALUE("--l2cfg_base"), IDLE_VALUE("--etm_base"), IDLE_FLAG("--tcm"), IDLE_VALUE("--tcm:lowaddr"),
    IDLE_VALUE("--tcm:highaddr"), IDLE_VALUE("--ahb:lowaddr"), IDLE_VALUE("--ahb:highaddr"),
    IDLE_VALUE("--axi2:lowaddr"), IDLE_VALUE("--axi2:highaddr"), IDLE_VALUE("--ahbbuspenalty"), IDLE_VALUE("--ahbbusratio"),
    IDLE_VALUE("--axi2buspenalty"), IDLE_VALUE("--axi2busratio"), IDLE_VALUE("--nullptr"),
    IDLE_VALUE("--memfill_rand"), IDLE_VALUE("--fastforward"), IDLE_FLAG("--bypass_idle"), IDLE_VALUE("--archstring"),
    IDLE_VALUE("--archsim_opts"), IDLE_FLAG("--debug"), IDLE_FLAG("--verbose"), IDLE_FLAG("--build_tag"),
    // clang-format on
    {0},
};

// -mv60 and -mhmx would read as -m, the memory trace, with a file's name.
static char *respell(char *word) {
    static char *spelling; // only the last core is kept
    const char *name = word + strspn(word, "-");
    if (name == word + 1 && !strncmp(name, "mhmx", strlen("mhmx"))) refuse_matrix_unit(NULL, NULL);
    if (name == word || strncmp(name, "mv", strlen("mv")) != 0) return word;
    free(spelling);
    if (asprintf(&spelling, "--march=%s", name + 1) < 0) out_of_memory();
    return spelling;
}

static const CommandLine command_line = {
    .usage = "Usage: hexagon-sim [OPTION]... PROGRAM [OPTION]... [-- ARG...]\n"
             "       hexagon-sim [OPTION]... -- PROGRAM [ARG]...\n"
             "hexsim with the command line of hexagon-sim, for standalone programs.\n",
    .options = options,
    .epilogue = OPTIONS_VARIABLE_HELP,
    .options_anywhere = true,
    .respell = respell,
};

static void print_notes(void) {
    if (settings.variant)
        fprintf(stderr, "hexagon-sim: the core %s is simulated as plain v%x\n", settings.variant,
                run.machine.core.arch);
    for (const Option **idle = settings.idle; *idle; idle++)
        fprintf(stderr, "hexagon-sim: %s has no effect%s%s\n", (*idle)->name, (*idle)->help ? ": " : "",
                (*idle)->help ?: "");
}

static bool before(const Machine *machine, Failure *failure) {
    if (!settings.quiet) print_revision(machine, stderr);
    for (int i = 0; i < SUMMARY_COUNT; i++)
        if (run.summary_paths[i] && !output_open(&settings.summaries[i], run.summary_paths[i], run_is_urgent, failure))
            return false;
    return true;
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

static int after(const Machine *machine, MachineHalt halt, int status) {
    if (halt.kind == HALT_FAULT) print_crash(machine, halt, stderr);
    if (halt.kind == HALT_EXITED && status && !settings.returns_status)
        fprintf(stderr, "hexagon-sim: the program failed with status %d; to exit with that instead of 0, add: -r\n",
                status);
    fputs("\nDone!\n", stderr);
    print_counts(machine, stderr);
    bool written = write_file(&settings.summaries[SUMMARY_PMU], machine, halt, print_pmu_events);
    written &= write_file(&settings.summaries[SUMMARY_COUNTS], machine, halt, print_counts);
    if (halt.kind == HALT_FAULT) status = CRASH_STATUS;
    if (halt.kind == HALT_EXITED && !settings.returns_status) status = 0;
    return status || written ? status : FAILURE_SIMULATOR;
}

// Its parameters come after any that the variable has given.
static void set_timing(void) {
    enum { USUAL_PENALTY = 75, USUAL_RATIO = 2, WAY_TO_BUS = 50 };
    const char **timing = &run.machine.core.timing;
    if (settings.is_timed && !*timing) *timing = "";
    if (*timing && (settings.bus_penalty != UNSET || settings.bus_ratio != UNSET))
        *timing = formatted("%s,l2_miss=%d", *timing,
                            WAY_TO_BUS + (settings.bus_penalty == UNSET ? USUAL_PENALTY : settings.bus_penalty) *
                                             (settings.bus_ratio == UNSET ? USUAL_RATIO : settings.bus_ratio));
    if (*timing && settings.megahertz > 0) *timing = formatted("%s,megahertz=%d", *timing, settings.megahertz);
    if (settings.max_cycles == UINT64_MAX) return;
    if (*timing) run.max_cycles = settings.max_cycles;
    run.max_packets = MIN(run.max_packets, settings.max_cycles / (*timing ? 1 : CYCLES_PER_PACKET));
}

int main(int argc, char **argv) {
    run = run_defaults();
    run.machine.core.max_memory = MAX_MEMORY;
    run.machine.os = OS_STANDALONE;
    run.machine.standalone.memory_fill = DEFAULT_FILL;
    run.die_of_signal = true;
    run.before = before;
    run.after = after;
    run = add_options_from_variable(run);
    if (run.debug.mode) run.debugger = debug_remotely;

    char **words = options_parse(&command_line, argc, argv);
    if (!*words) usage_error("no program to run");
    if (!settings.quiet) print_notes();
    set_timing();
    DeviceOptions *devices = &run.machine.standalone.devices;
    devices->lacks_timer = devices->lacks_l2vic = true;
    if (run.cosim_path) read_cosim_file(run.cosim_path, devices, settings.quiet ? NULL : stderr);
    run.machine.core.program = *words;
    run.machine.core.arguments = words;
    return run_program(&run);
}
