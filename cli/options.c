#include "cli/options.h"

#include "cli/values.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>

static const char usage[] = "Usage: hexsim [OPTION]... PROGRAM [ARG]...\n"
                            "Run a Hexagon program. Everything after PROGRAM is the program's own.\n"
                            "\n"
                            "The machine:\n"
                            "  --os=linux|standalone\n"
                            "                        a Linux process or bare metal (default: told from the file)\n"
                            "  --hvx-length=64|128   bytes in an HVX vector (default: 128; standalone: 64 at first)\n"
                            "  --arch=v60|...|v73    the core (default: what the file's header says)\n"
                            "  --allow-misaligned    perform misaligned loads and stores instead of faulting\n"
                            "  --deterministic       take time, randomness and ids from the simulation\n"
                            "  --sysroot=DIR         look for the dynamic loader and other files in DIR first\n"
                            "  --allow-host-commands\n"
                            "                        let a standalone program's system() run them\n"
                            "\n"
                            "Limits:\n"
                            "  --sandbox=DIR         let the program see only DIR, as /, and no other process\n"
                            "  --max-packets=N       stop after N packets\n"
                            "  --timeout=SECONDS     stop after that much real time\n"
                            "  --max-memory=SIZE     for each process, such as 512M (default: 3G)\n"
                            "  --max-threads=N       for each process (default: 4096)\n"
                            "  --max-open-files=N    for each process (default: 4096)\n"
                            "  --max-processes=N     at once, with the first (default: 256)\n"
                            "\n"
                            "Looking inside:\n"
                            "  --disassemble         list the code instead of running it\n"
                            "  --stats[=FILE]        print counts, speed and hot functions at the end, or write JSON\n"
                            "  --coverage=FILE       write counts of lines, functions and branches, for lcov\n"
                            "  --profile=FILE        write packets by function, line and call, for callgrind's tools\n"
                            "  --trace=FILE          write each packet with its effects, only within any of these:\n"
                            "    --trace-function=NAME  --trace-addresses=FIRST-LAST  --trace-packets=FIRST-LAST\n"
                            "  --strace              print each system or semihosting call\n"
                            "\n"
                            "Debugging, forwards and backwards:\n"
                            "  --debug               open the debugger's prompt, where help lists the commands\n"
                            "  --script=FILE         run its commands from FILE; with no terminal, then exit\n"
                            "  --stop-at=PACKET      open it just before that packet\n"
                            "  --gdb=PORT            wait for lldb on 127.0.0.1:PORT; 0 takes any free port\n"
                            "\n"
                            "The simulator:\n"
                            "  --engine=auto|interp|jit|reference\n"
                            "                        how to run packets; the results are the same\n"
                            "  --compile-at-once     with --engine=auto, do not wait for code to get hot\n"
                            "  --host-level=baseline|avx2|avx512bw|avx512\n"
                            "                        the host instructions that HVX may use (default: the best)\n"
                            "  --help, --version\n"
                            "\n"
                            "The exit status is the program's, or:\n"
                            "  128+N  it faulted or was killed: 132 invalid packet, 135 misaligned, 139 bad address\n"
                            "  124    it reached a limit, or its threads are deadlocked\n"
                            "  125    bad usage, or the simulator failed\n"
                            "  126    PROGRAM is not a Hexagon program that can be loaded\n"
                            "  127    PROGRAM does not exist\n";

enum {
    OPTION_ALLOW_MISALIGNED = 256,
    OPTION_ALLOW_HOST_COMMANDS,
    OPTION_ARCH,
    OPTION_COMPILE_AT_ONCE,
    OPTION_COVERAGE,
    OPTION_DEBUG,
    OPTION_DETERMINISTIC,
    OPTION_DISASSEMBLE,
    OPTION_ENGINE,
    OPTION_GDB,
    OPTION_HELP,
    OPTION_HOST_LEVEL,
    OPTION_HVX_LENGTH,
    OPTION_MAX_MEMORY,
    OPTION_MAX_OPEN_FILES,
    OPTION_MAX_PACKETS,
    OPTION_MAX_PROCESSES,
    OPTION_MAX_THREADS,
    OPTION_OS,
    OPTION_PROFILE,
    OPTION_SANDBOX,
    OPTION_SCRIPT,
    OPTION_STATS,
    OPTION_STOP_AT,
    OPTION_STRACE,
    OPTION_SYSROOT,
    OPTION_TIMEOUT,
    OPTION_TRACE,
    OPTION_TRACE_ADDRESSES,
    OPTION_TRACE_FUNCTION,
    OPTION_TRACE_PACKETS,
    OPTION_VERSION,
};

static const struct option long_options[] = {
    {"allow-host-commands", no_argument, NULL, OPTION_ALLOW_HOST_COMMANDS},
    {"allow-misaligned", no_argument, NULL, OPTION_ALLOW_MISALIGNED},
    {"arch", required_argument, NULL, OPTION_ARCH},
    {"compile-at-once", no_argument, NULL, OPTION_COMPILE_AT_ONCE},
    {"coverage", required_argument, NULL, OPTION_COVERAGE},
    {"debug", no_argument, NULL, OPTION_DEBUG},
    {"deterministic", no_argument, NULL, OPTION_DETERMINISTIC},
    {"disassemble", no_argument, NULL, OPTION_DISASSEMBLE},
    {"engine", required_argument, NULL, OPTION_ENGINE},
    {"gdb", required_argument, NULL, OPTION_GDB},
    {"help", no_argument, NULL, OPTION_HELP},
    {"host-level", required_argument, NULL, OPTION_HOST_LEVEL},
    {"hvx-length", required_argument, NULL, OPTION_HVX_LENGTH},
    {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
    {"max-open-files", required_argument, NULL, OPTION_MAX_OPEN_FILES},
    {"max-packets", required_argument, NULL, OPTION_MAX_PACKETS},
    {"max-processes", required_argument, NULL, OPTION_MAX_PROCESSES},
    {"max-threads", required_argument, NULL, OPTION_MAX_THREADS},
    {"os", required_argument, NULL, OPTION_OS},
    {"profile", required_argument, NULL, OPTION_PROFILE},
    {"sandbox", required_argument, NULL, OPTION_SANDBOX},
    {"script", required_argument, NULL, OPTION_SCRIPT},
    {"stats", optional_argument, NULL, OPTION_STATS},
    {"stop-at", required_argument, NULL, OPTION_STOP_AT},
    {"strace", no_argument, NULL, OPTION_STRACE},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"trace", required_argument, NULL, OPTION_TRACE},
    {"trace-addresses", required_argument, NULL, OPTION_TRACE_ADDRESSES},
    {"trace-function", required_argument, NULL, OPTION_TRACE_FUNCTION},
    {"trace-packets", required_argument, NULL, OPTION_TRACE_PACKETS},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

static const char *const levels[] = {
    [HOST_BASELINE] = "baseline", [HOST_AVX2] = "avx2", [HOST_AVX512BW] = "avx512bw", [HOST_AVX512] = "avx512", NULL};
static const char *const systems[] = {"linux", "standalone", NULL};

static HostLevel parse_level(const char *text) {
    HostLevel level = parse_choice("--host-level", text, levels);
    if (level > host_best_level())
        usage_error("this host lacks %s; the best it has is --host-level=%s", text, levels[host_best_level()]);
    return level;
}

static unsigned parse_limit(const char *option, const char *text, unsigned least, unsigned most) {
    uint64_t count = parse_count(option, text);
    if (count < least || count > most) usage_error("%s must be from %u to %u, not %s", option, least, most, text);
    return count;
}

static uint64_t parse_memory(const char *text) {
    static const char units[] = "KMG";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) bytes *= 1 << 10 * (unit - units + 1);
    if (end[unit != NULL] || !(bytes >= MIN_MEMORY && bytes <= MAX_MEMORY))
        usage_error("--max-memory needs a size from 1M to 4G, not '%s'", text);
    return (uint64_t)bytes;
}

static void choose_debugger(DebugOptions *debug, DebugMode mode) {
    if (debug->mode && debug->mode != mode) usage_error("--gdb goes with neither --debug nor --script");
    debug->mode = mode;
}

static void apply_option(RunOptions *run, int option, const char *word) {
    MachineOptions *machine = &run->machine;
    ObserverOptions *observers = &run->observers;
    switch (option) {
    case OPTION_ALLOW_MISALIGNED: machine->allow_misaligned = true; break;
    case OPTION_ALLOW_HOST_COMMANDS: machine->standalone.allow_host_commands = true; break;
    case OPTION_ARCH: machine->arch = parse_arch("--arch", optarg); break;
    case OPTION_COMPILE_AT_ONCE: machine->engine.compile_at_once = true; break;
    case OPTION_COVERAGE: observers->paths[REPORT_COVERAGE] = optarg; break;
    case OPTION_DEBUG: choose_debugger(&run->debug, DEBUG_AT_PROMPT); break;
    case OPTION_DETERMINISTIC: machine->deterministic = true; break;
    case OPTION_DISASSEMBLE: run->disassemble = true; break;
    case OPTION_ENGINE: machine->engine.kind = parse_engine("--engine", optarg); break;
    case OPTION_GDB:
        choose_debugger(&run->debug, DEBUG_REMOTELY);
        run->debug.port = parse_port("--gdb", optarg);
        break;
    case OPTION_HOST_LEVEL: machine->engine.level = parse_level(optarg); break;
    case OPTION_HVX_LENGTH: machine->vector_bytes = parse_vector_bytes("--hvx-length", optarg); break;
    case OPTION_MAX_PACKETS: run->max_packets = parse_count("--max-packets", optarg); break;
    case OPTION_MAX_MEMORY: machine->max_memory = parse_memory(optarg); break;
    case OPTION_MAX_OPEN_FILES:
        machine->host.max_open_files = parse_limit("--max-open-files", optarg, MIN_OPEN_FILES, MAX_OPEN_FILES);
        break;
    case OPTION_MAX_PROCESSES:
        machine->host.max_processes = parse_limit("--max-processes", optarg, 1, MAX_PROCESSES);
        break;
    case OPTION_MAX_THREADS: machine->max_threads = parse_limit("--max-threads", optarg, 1, MAX_THREADS); break;
    case OPTION_OS: machine->os = OS_LINUX + parse_choice("--os", optarg, systems); break;
    case OPTION_PROFILE: observers->paths[REPORT_PROFILE] = optarg; break;
    case OPTION_SANDBOX: machine->host.sandbox = optarg; break;
    case OPTION_SCRIPT:
        choose_debugger(&run->debug, DEBUG_AT_PROMPT);
        run->debug.script = optarg;
        break;
    case OPTION_STATS:
        if (optarg)
            observers->paths[REPORT_JSON] = optarg;
        else
            observers->summary = stderr;
        break;
    case OPTION_STOP_AT:
        run->debug.stops_at = true;
        run->debug.packet = parse_count("--stop-at", optarg);
        break;
    case OPTION_STRACE: machine->strace = stderr; break;
    case OPTION_SYSROOT: machine->host.sysroot = optarg; break;
    case OPTION_TIMEOUT: machine->host.timeout = parse_seconds("--timeout", optarg); break;
    case OPTION_TRACE: observers->paths[REPORT_TRACE] = optarg; break;
    case OPTION_TRACE_ADDRESSES: observers->traced_addresses = parse_range("--trace-addresses", optarg); break;
    case OPTION_TRACE_FUNCTION: observers->traced_function = optarg; break;
    case OPTION_TRACE_PACKETS: observers->traced_packets = parse_range("--trace-packets", optarg); break;
    case OPTION_HELP: print_and_exit("%s", usage);
    case OPTION_VERSION:
        print_and_exit("hexsim %s\nJIT: %s%s\n", HEXSIM_VERSION,
                       engine_llvm_version() ? "LLVM " : "none, built without LLVM", engine_llvm_version() ?: "");
    case ':': usage_error("%s needs a value", word);
    default:
        usage_error(optopt >= OPTION_ALLOW_MISALIGNED ? "%s: this option takes no value" : "unknown option %s", word);
    }
}

static bool limits_trace(const ObserverOptions *options) {
    return options->traced_function || memcmp(&options->traced_addresses, &WHOLE_RANGE, sizeof(Range)) != 0 ||
           memcmp(&options->traced_packets, &WHOLE_RANGE, sizeof(Range)) != 0;
}

RunOptions parse_command_line(int argc, char **argv) {
    RunOptions run = run_defaults();
    for (int word = optind, option; (option = getopt_long(argc, argv, "+:", long_options, NULL)) != -1; word = optind)
        apply_option(&run, option, argv[word]);
    if (optind == argc) usage_error("no program to run");
    if (limits_trace(&run.observers) && !run.observers.paths[REPORT_TRACE])
        usage_error("a trace's limits need --trace=FILE");
    if (run.debug.stops_at && !run.debug.mode) run.debug.mode = DEBUG_AT_PROMPT;
    run.machine.program = argv[optind];
    run.machine.arguments = argv + optind;
    return run;
}
