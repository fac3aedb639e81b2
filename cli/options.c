#include "cli/options.h"

#include "cli/board_options.h"
#include "cli/recorded_settings.h"
#include "sim/timing/parameters.h"

#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#define MAX_DISK (UINT64_C(1024) << 40)

static RunOptions run;

static const char *levels(unsigned index) { return index < HOST_LEVEL_COUNT ? host_level_name(index) : NULL; }
static const char *systems(unsigned index) { return (const char *[]){"linux", "standalone", NULL}[index]; }

static void set_system(const Option *option, const char *name) {
    run.machine.os = OS_LINUX + parse_choice(option->name, name, systems);
}

static void set_core(const Option *option, const char *name) { run.machine.core.arch = parse_arch(option->name, name); }

static void set_level(const Option *option, const char *name) {
    run.machine.core.engine.level = parse_choice(option->name, name, levels);
    if (run.machine.core.engine.level > host_best_level())
        usage_error("this host lacks %s; the best it has is %s=%s", name, option->name, levels(host_best_level()));
}

static void set_variable(const Option *option, const char *entry) {
    size_t length = strcspn(entry, "=");
    if (!length) usage_error("%s needs NAME or NAME=VALUE, not '%s'", option->name, entry);
    if (entry[length]) environment_set(&run.variables, entry, strlen(entry));
    for (char **own = environ; *own && !entry[length]; own++)
        if (!strncmp(*own, entry, length) && (*own)[length] == '=') environment_set(&run.variables, *own, strlen(*own));
}

static void set_statistics(UNUSED const Option *option, const char *path) {
    if (path)
        run.observers.paths[REPORT_JSON] = path;
    else
        run.observers.summary = stderr;
}

static void set_annotation(UNUSED const Option *option, const char *path) {
    run.observers.paths[REPORT_ANNOTATION] = path;
    run.observers.annotation = path ? NULL : stderr;
}

static void set_timing(UNUSED const Option *option, const char *changes) {
    run.machine.core.timing = changes ?: "";
    if (strcmp(run.machine.core.timing, "help") != 0) return;
    Text text;
    FILE *out = text_writer(&text);
    parameters_describe(out);
    fclose(out);
    print_and_exit("%s", text.bytes);
}

static void set_strace(UNUSED const Option *option, UNUSED const char *value) { run.machine.core.strace = stderr; }

static void choose_debugger(DebugMode mode) {
    if (run.debug.mode && run.debug.mode != mode) usage_error("--gdb goes with neither --debug nor --script");
    run.debug.mode = mode;
}

static void set_prompt(UNUSED const Option *option, const char *script) {
    choose_debugger(DEBUG_AT_PROMPT);
    if (script) run.debug.script = script;
}

static void set_stop(const Option *option, const char *packet) {
    run.debug.stops_at = true;
    run.debug.packet = parse_count(option->name, packet);
}

static void set_port(const Option *option, const char *port) {
    choose_debugger(DEBUG_REMOTELY);
    run.debug.port = parse_count_within(option->name, port, 0, UINT16_MAX);
}

static void show_version(UNUSED const Option *option, UNUSED const char *value) {
    print_and_exit("hexsim %s\nJIT: %s\n", HEXSIM_VERSION, engine_can_compile(HOST_AVX2) ? "x86-64 with AVX2" : "none");
}

static const Option options[] = {
    {HEADING("The machine:")},
    {"--os", "SYSTEM", "a Linux process or bare metal (default: told from the file)", SETTER(set_system),
     .choices = systems},
    {"--hvx-length", "BYTES", "bytes in an HVX vector (default: what the file shows)",
     VECTOR_LENGTH(run.machine.core.vector_bytes)},
    {"--arch", "CORE", "the core (default: what the file says)", SETTER(set_core), .choices = core_names},
    {"--allow-misaligned", NULL, "perform misaligned loads and stores instead of faulting",
     FLAG(run.machine.core.allow_misaligned)},
    {"--timing", "[NAME=VALUE,...]", "model cycles and caches, with these parameters; --timing=help lists them",
     SETTER(set_timing)},
    {"--deterministic", NULL, "take time, randomness and ids from the simulation",
     FLAG(run.machine.core.deterministic)},
    {"--schedule-seed", "N", "vary where threads switch, in the same way for the same N (default: 0, in turn)",
     COUNT(run.machine.core.schedule_seed, 0, UINT64_MAX)},
    {"--env", "NAME[=VALUE]", "set a variable for the program, or pass on hexsim's; may be repeated",
     SETTER(set_variable)},
    {"--sysroot", "DIR", "look for the dynamic loader and other files in DIR first", TEXT(run.machine.host.sysroot)},

    {HEADING("Bare metal:")},
    {"--load", "FILE[@ADDRESS]", "load another ELF file, with its symbols; may be repeated",
     LOADED_ELF(run.machine.standalone)},
    {"--load-raw", "FILE@ADDRESS", "load a file's bytes at a physical address; may be repeated",
     LOADED_BYTES(run.machine.standalone)},
    {"--hardware-threads", "N", "how many the core has (default: 4, or 6 from V68 on)",
     COUNT(run.machine.core.hardware_threads, 1, MAX_HARDWARE_THREADS)},
    {"--subsystem-base", "ADDRESS", "where the timer and the interrupt controller lie (default: 0xfc900000)",
     SUBSYSTEM_BASE(run.machine.standalone)},
    {"--timer-lines", "N[,N]...", "the interrupt line of each timer frame (default: 2,3, or 3,4 from V65 on)",
     TIMER_LINES(run.machine.standalone)},
    {"--allow-host-commands", NULL, "let the program's system() run them",
     FLAG(run.machine.standalone.allow_host_commands)},

    {HEADING("Limits:")},
    {"--sandbox", "DIR", "let the program see only DIR, as /, no other process and no variables",
     TEXT(run.machine.host.sandbox)},
    {"--max-packets", "N", "stop after N packets", COUNT(run.max_packets, 0, UINT64_MAX)},
    {"--timeout", "SECONDS", "stop after that much real time", SECONDS(run.machine.host.timeout)},
    {"--max-memory", "SIZE", "for each process, such as 512M (default: 3G)",
     SIZE(run.machine.core.max_memory, MIN_MEMORY, MAX_MEMORY)},
    {"--max-disk", "SIZE", "by which files may grow (default: 1G in a sandbox, or else no limit)",
     SIZE(run.machine.host.max_disk_bytes, 1, MAX_DISK)},
    {"--max-threads", "N", "for each process (default: 4096)", COUNT(run.machine.core.max_threads, 1, MAX_THREADS)},
    {"--max-open-files", "N", "for each process (default: 4096)",
     COUNT(run.machine.host.max_open_files, MIN_OPEN_FILES, MAX_OPEN_FILES)},
    {"--max-processes", "N", "at once, with the first (default: 256)",
     COUNT(run.machine.host.max_processes, 1, MAX_PROCESSES)},

    {HEADING("Looking inside:")},
    {"--disassemble", NULL, "list the code instead of running it", FLAG(run.disassemble)},
    {"--stats", "[FILE]", "print counts, speed and hot functions at the end, or write JSON", SETTER(set_statistics)},
    {"--coverage", "FILE", "write counts of lines, functions and branches, for lcov",
     TEXT(run.observers.paths[REPORT_COVERAGE])},
    {"--cobertura", "FILE", "write them as Cobertura's XML", TEXT(run.observers.paths[REPORT_COBERTURA])},
    {"--coverage-include", "PATTERN", "cover only these files or folders (default: all but the toolchain's)",
     INCLUSION(run.observers.coverage_filter)},
    {"--coverage-exclude", "PATTERN", "leave these out; both options may be repeated",
     EXCLUSION(run.observers.coverage_filter)},
    {"--profile", "FILE", "write packets by function, line and call, for callgrind's tools",
     TEXT(run.observers.paths[REPORT_PROFILE])},
    {"--annotate", "[FILE]", "list the hottest loops with their cycles and stalls; implies --timing",
     SETTER(set_annotation)},
    {"--report", "FILE", "draw them as a page of HTML; implies --timing", TEXT(run.observers.paths[REPORT_PAGE])},
    {"--trace", "FILE", "write each packet with its effects", TEXT(run.observers.paths[REPORT_TRACE])},
    {"--trace-function", "NAME", "trace only within this function", TEXT(run.observers.traced_function)},
    {"--trace-addresses", "FIRST-LAST", "trace only at these addresses", RANGE(run.observers.traced_addresses)},
    {"--trace-packets", "FIRST-LAST", "trace only the packets with these numbers", RANGE(run.observers.traced_packets)},
    {"--strace", NULL, "print each system or semihosting call", SETTER(set_strace)},

    {HEADING("Finding bugs that cause no fault:")},
    {"--check", "[LIST]", "stop at the first (default: heap,stack,uninit,align; also leaks,saturation,vtcm)",
     CHECKS(run.machine.check.checks)},
    {"--keep-going", NULL, "report each of them once, and fail at the end", FLAG(run.machine.check.keeps_going)},
    {"--suppressions", "FILE", "pass over those that FILE names", TEXT(run.machine.check.suppressions)},

    {HEADING("The speed gate, which implies --deterministic and no variables but those of --env:")},
    {"--save-packets", "FILE", "if the program succeeds, put its count of packets in FILE",
     GATE_SAVE(run.gate, TABLE_PACKETS)},
    {"--check-packets", "FILE", "fail if it runs more packets than FILE says, or is not in it",
     GATE_CHECK(run.gate, TABLE_PACKETS)},
    {"--save-cycles", "FILE", "as --save-packets, but with the cycles of --timing", GATE_SAVE(run.gate, TABLE_CYCLES)},
    {"--check-cycles", "FILE", "likewise", GATE_CHECK(run.gate, TABLE_CYCLES)},
    {"--max-growth", "PERCENT", "allow that many more (default: 0)", PERCENTAGE(run.gate.max_growth)},

    {HEADING("Debugging, forwards and backwards:")},
    {"--debug", NULL, "open the debugger's prompt, where help lists the commands", SETTER(set_prompt)},
    {"--script", "FILE", "run its commands from FILE; with no terminal, then exit", SETTER(set_prompt)},
    {"--stop-at", "PACKET", "open it just before that packet", SETTER(set_stop)},
    {"--gdb", "PORT", "wait for lldb on 127.0.0.1:PORT; 0 takes any free port", SETTER(set_port)},

    {HEADING("Taking a failure elsewhere:")},
    {"--record", "FILE", "save all that the run needs to happen again; it gets only --env's variables",
     TEXT(run.replay.record)},
    {"--replay", "FILE", "run that again, in place of PROGRAM; a debugger opens at its fault", TEXT(run.replay.replay)},
    {"--replay-child", "N", "follow it into the Nth process that it forked", COUNT(run.replay.child, 1, UINT32_MAX)},
    {"--extract", "DIR", "with --replay, save the programs there, as lldb needs them", TEXT(run.replay.extract)},
    {"--core", "FILE", "write an ELF core if it crashes or hangs; it gets only --env's variables", TEXT(run.core_path)},

    {HEADING("The simulator:")},
    {"--engine", "NAME", "how to run packets; the results are the same",
     CHOICE(run.machine.core.engine.kind, engine_names)},
    {"--compile-at-once", NULL, "with --engine=auto, do not wait for code to get hot",
     FLAG(run.machine.core.engine.compile_at_once)},
    {"--blocks-only", NULL, "with --engine=auto, compile each block alone, however hot",
     FLAG(run.machine.core.engine.without_regions)},
    {"--engine-stats", NULL, "print at the end how the packets were run", FLAG(run.shows_engine)},
    {"--host-level", "LEVEL", "the host instructions that may be used (default: the best)", SETTER(set_level),
     .choices = levels},
    {"--help", NULL, "print this text", SETTER(show_help), .letter = 'h'},
    {"--version", NULL, "print the version, and the host that the JIT compiles for", SETTER(show_version)},
    {0},
};

static const CommandLine command_line = {
    .usage = "Usage: hexsim [OPTION]... PROGRAM [ARG]...\n"
             "   or: hexsim [OPTION]... --replay=FILE\n"
             "Run a Hexagon program. Everything after PROGRAM is the program's own.\n",
    .options = options,
    .epilogue =
        "In the name of an output, %e is PROGRAM's name, %p the process id, %h the host and %u a unique number.\n"
        "Options may also be in the variable " OPTIONS_VARIABLE ".\n"
        "\n"
        "The exit status is the program's, or:\n"
        "  128+N  it faulted or was killed, and hexsim died of the same signal:\n"
        "         132 invalid packet, 135 misaligned, 139 bad address\n"
        "  134    --check has found a bug\n"
        "  124    it reached a limit or failed the speed gate, or its threads are deadlocked\n"
        "  125    bad usage, or the simulator failed\n"
        "  126    PROGRAM is not a Hexagon program that can be loaded\n"
        "  127    PROGRAM does not exist\n",
};

static bool limits_trace(const ObserverOptions *observers) {
    return observers->traced_function || memcmp(&observers->traced_addresses, &WHOLE_RANGE, sizeof(Range)) != 0 ||
           memcmp(&observers->traced_packets, &WHOLE_RANGE, sizeof(Range)) != 0;
}

static void check_trace(void) {
    if (limits_trace(&run.observers) && !run.observers.paths[REPORT_TRACE])
        usage_error("a trace's limits need --trace=FILE");
}

static void check_replay(const char *program) {
    if (run.replay.child && !run.replay.replay) usage_error("--replay-child needs --replay=FILE");
    if (run.replay.extract && !run.replay.replay) usage_error("--extract needs --replay=FILE");
    if (!run.replay.replay) return;
    if (program)
        usage_error("--replay takes the program and its arguments from the recording, so leave out %s", program);
    const char *given = run.variables.count ? "env" : settings_first_given(&run.machine);
    if (given) usage_error("--replay takes the machine's options from the recording, so leave out --%s", given);
    if (run.replay.record || run.disassemble) usage_error("--replay goes with neither --record nor --disassemble");
    if (gate_is_on(&run.gate)) usage_error("--replay does not go with the speed gate");
}

RunOptions add_options_from_variable(RunOptions defaults) {
    static wordexp_t words = {.we_offs = 1}; // the options point into them
    const char *text = getenv(OPTIONS_VARIABLE);
    if (!text) return defaults;
    if (wordexp(text, &words, WRDE_DOOFFS | WRDE_NOCMD | WRDE_UNDEF) != 0)
        usage_error(OPTIONS_VARIABLE " must hold words that are quoted as for a shell, not: %s", text);
    words.we_wordv[0] = OPTIONS_VARIABLE;
    CommandLine line = command_line;
    line.unknown_hint = OPTIONS_VARIABLE " takes the options that hexsim --help lists";
    run = defaults;
    char **rest = options_parse(&line, (int)words.we_wordc + 1, words.we_wordv);
    if (*rest) usage_error(OPTIONS_VARIABLE " holds only options, and %s is none", *rest);
    if (run.disassemble || run.debug.mode == DEBUG_AT_PROMPT || run.debug.stops_at)
        usage_error("--disassemble and the debugger's prompt need hexsim's command line, and not " OPTIONS_VARIABLE);
    if (run.replay.replay || run.replay.child)
        usage_error("--replay needs hexsim's command line, and not " OPTIONS_VARIABLE);
    check_trace();
    return run;
}

RunOptions parse_command_line(RunOptions defaults, int argc, char **argv) {
    run = defaults;
    char **words = options_parse(&command_line, argc, argv);
    if (!*words && !run.replay.replay) usage_error("no program to run");
    check_replay(*words);
    check_trace();
    if (run.observers.coverage_filter.count && !coverage_path(&run.observers))
        usage_error("a filter of the coverage needs --coverage=FILE");
    if ((run.machine.check.keeps_going || run.machine.check.suppressions) && !run.machine.check.checks &&
        !run.replay.replay)
        usage_error("--keep-going and --suppressions need --check");
    gate_check_options(&run.gate);
    if (run.debug.stops_at && !run.debug.mode) run.debug.mode = DEBUG_AT_PROMPT;
    run.machine.core.program = *words;
    run.machine.core.arguments = *words ? words : NULL;
    return run;
}
