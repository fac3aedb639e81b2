// A front end that takes qemu-hexagon's options and variables, and ends as it does.
#include "cli/run.h"
#include "cli/values.h"
#include "base/allocate.h"

#include <ctype.h>
#include <getopt.h>
#include <linux/binfmts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

const int usage_status = EXIT_FAILURE;

static const char usage[] =
    "usage: qemu-hexagon [options] program [arguments...]\n"
    "hexsim with the command line of qemu-hexagon. Each option also has a variable.\n"
    "\n"
    "-L DIR         QEMU_LD_PREFIX   look for the dynamic loader and other files in DIR first\n"
    "-cpu MODEL     QEMU_CPU         the core, v60 to v73 (-cpu help lists them)\n"
    "-E VAR=VALUE   QEMU_SET_ENV     set variables for the program; commas separate several\n"
    "-U VAR         QEMU_UNSET_ENV   remove variables\n"
    "-0 NAME        QEMU_ARGV0       the program's argv[0]\n"
    "-s SIZE        QEMU_STACK_SIZE  bytes of stack, with k, M or G if wanted\n"
    "-g PORT        QEMU_GDB         wait for a debugger on 127.0.0.1:PORT\n"
    "-strace        QEMU_STRACE      print each system call\n"
    "-D FILE        QEMU_LOG_FILENAME  print them to FILE\n"
    "-d ITEMS       QEMU_LOG         of the items, only strace has an effect\n"
    "-seed N        QEMU_RAND_SEED   take randomness, and time too, from the simulation\n"
    "-version       QEMU_VERSION\n"
    "-h, -help\n"
    "\n"
    "Accepted, but without effect: -B, -R, -p, -r, -one-insn-per-tb, -singlestep, -tb-size, -dfilter, -trace,\n"
    "-perfmap, -jitdump.\n";

typedef struct Settings {
    RunOptions run;
    char **environment;
    char *name;
} Settings;

typedef struct Option {
    const char *name, *variable;
    bool has_value;
    void (*apply)(Settings *settings, const char *value); // or NULL if it has no effect
} Option;

static size_t remove_variable(Settings *settings, const char *entry) {
    size_t length = strcspn(entry, "=,"), kept = 0;
    for (char **old = settings->environment; *old; old++) {
        if (strncmp(*old, entry, length) != 0 || (*old)[length] != '=')
            settings->environment[kept++] = *old;
        else
            free(*old);
    }
    settings->environment[kept] = NULL;
    return kept;
}

static void add_variable(Settings *settings, const char *entry, size_t length) {
    size_t count = remove_variable(settings, entry);
    settings->environment = (char **)allocated(reallocarray((void *)settings->environment, count + 2, sizeof(char *)));
    settings->environment[count] = allocated(strndup(entry, length));
    settings->environment[count + 1] = NULL;
}

static const char *next_item(const char *list) {
    const char *comma = strchr(list, ',');
    return comma ? comma + 1 : NULL;
}

static void set_variables(Settings *settings, const char *list) {
    for (const char *item = list; item; item = next_item(item)) {
        if (item[strcspn(item, "=,")] != '=') usage_error("-E needs VAR=VALUE, not '%s'", item);
        add_variable(settings, item, strcspn(item, ","));
    }
}

static void unset_variables(Settings *settings, const char *list) {
    for (const char *item = list; item; item = next_item(item)) remove_variable(settings, item);
}

static void set_core(Settings *settings, const char *model) {
    if (!strcmp(model, "help") || !strcmp(model, "?")) {
        puts("Available CPUs:");
        for (const Arch *core = known_cores; *core; core++) printf("  v%x\n", *core);
        print_and_exit("  any\n");
    }
    // What follows a comma are properties of QEMU's model.
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(model, ","), model);
    settings->run.machine.arch = strcmp(name, "any") ? parse_arch("-cpu", name) : ARCH_LATEST;
}

static void set_stack(Settings *settings, const char *text) {
    char *end;
    uint64_t size = strtoull(text, &end, 0);
    unsigned shift = *end == 'k' || *end == 'K' ? 10 : *end == 'M' ? 20 : *end == 'G' ? 30 : 0;
    if (!isdigit((unsigned char)*text) || end[shift > 0] || size == 0 || size > UINT32_MAX >> shift)
        usage_error("-s needs a size below 4G, not '%s'", text);
    settings->run.machine.stack_bytes = size << shift;
}

// As in QEMU, a prefix that does not exist is as good as none.
static void set_prefix(Settings *settings, const char *path) {
    settings->run.machine.host.sysroot = access(path, F_OK) == 0 ? path : NULL;
}

static void set_name(Settings *settings, const char *name) { settings->name = (char *)name; }
static void set_log(Settings *settings, const char *path) { settings->run.strace_path = path; }

static void set_seed(Settings *settings, const char *text) {
    settings->run.machine.deterministic = true;
    settings->run.machine.seed = parse_count("-seed", text);
}

static void set_strace(Settings *settings, const char *value) {
    (void)value;
    settings->run.machine.strace = stderr;
}

static void set_log_items(Settings *settings, const char *list) {
    for (const char *item = list; item; item = next_item(item)) {
        int length = (int)strcspn(item, ",");
        if (length == strlen("strace") && !strncmp(item, "strace", length))
            set_strace(settings, NULL);
        else
            fprintf(stderr, "qemu-hexagon: -d %.*s has no effect in hexsim\n", length, item);
    }
}

static void set_debugger(Settings *settings, const char *port) {
    settings->run.debugger = debug_remotely;
    settings->run.debug.port = parse_port("-g", port);
}

static void show_version(Settings *settings, const char *value) {
    (void)settings, (void)value;
    print_and_exit("qemu-hexagon version 10.0.0 (hexsim %s)\n", HEXSIM_VERSION);
}

static void show_help(Settings *settings, const char *value) {
    (void)settings, (void)value;
    print_and_exit("%s", usage);
}

static const Option options[] = {
    {"h", NULL, false, show_help},
    {"help", NULL, false, show_help},
    {"version", "QEMU_VERSION", false, show_version},
    {"L", "QEMU_LD_PREFIX", true, set_prefix},
    {"cpu", "QEMU_CPU", true, set_core},
    {"arch", NULL, true, set_core}, // which a fault report may advise
    {"E", "QEMU_SET_ENV", true, set_variables},
    {"U", "QEMU_UNSET_ENV", true, unset_variables},
    {"0", "QEMU_ARGV0", true, set_name},
    {"s", "QEMU_STACK_SIZE", true, set_stack},
    {"strace", "QEMU_STRACE", false, set_strace},
    {"d", "QEMU_LOG", true, set_log_items},
    {"D", "QEMU_LOG_FILENAME", true, set_log},
    {"seed", "QEMU_RAND_SEED", true, set_seed},
    {"g", "QEMU_GDB", true, set_debugger},
    {"B", NULL, true, NULL},
    {"R", NULL, true, NULL},
    {"p", NULL, true, NULL},
    {"r", NULL, true, NULL},
    {"one-insn-per-tb", NULL, false, NULL},
    {"singlestep", NULL, false, NULL},
    {"tb-size", NULL, true, NULL},
    {"dfilter", NULL, true, NULL},
    {"trace", NULL, true, NULL},
    {"perfmap", NULL, false, NULL},
    {"jitdump", NULL, false, NULL},
};

enum { OPTION_COUNT = sizeof options / sizeof *options, FIRST_OPTION = 256 };

static void read_options(Settings *settings, int argc, char **argv) {
    struct option names[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++) {
        names[i] = (struct option){options[i].name, options[i].has_value, NULL, FIRST_OPTION + i};
        const char *value = options[i].variable ? getenv(options[i].variable) : NULL;
        if (value) options[i].apply(settings, value);
    }
    for (int word = optind, found; (found = getopt_long_only(argc, argv, "+:", names, NULL)) != -1; word = optind) {
        if (found < FIRST_OPTION) usage_error(found == ':' ? "%s needs a value" : "unknown option %s", argv[word]);
        if (options[found - FIRST_OPTION].apply) options[found - FIRST_OPTION].apply(settings, optarg);
    }
}

int main(int argc, char **argv) {
    Settings settings = {run_defaults(), (char **)allocated(calloc(1, sizeof(char *))), NULL};
    for (char **entry = environ; *entry; entry++) add_variable(&settings, *entry, strlen(*entry));
    MachineOptions *machine = &settings.run.machine;
    machine->max_memory = MAX_MEMORY; // it has no option for more
    // QEMU has one vector length, performs misaligned accesses, and takes every trap0 for a system call.
    machine->os = OS_LINUX;
    machine->vector_bytes = 128;
    machine->any_trap_calls = true;
    machine->allow_misaligned = true;
    settings.run.die_of_signal = true;
    settings.run.load_failure_status = EXIT_FAILURE;

    read_options(&settings, argc, argv);
    if (optind == argc) usage_error("no program to run");
    machine->program = argv[optind];
    // With binfmt_misc's P flag, the kernel gives the program's path and then its own argv[0].
    if (getauxval(AT_FLAGS) & AT_FLAGS_PRESERVE_ARGV0 && optind + 1 < argc) optind++;
    if (getauxval(AT_EXECFD)) close((int)getauxval(AT_EXECFD)); // from the O flag; it is not the guest's
    if (settings.name) argv[optind] = settings.name;
    machine->arguments = argv + optind;
    machine->environment = settings.environment;
    int status = run_program(&settings.run);
    for (char **entry = settings.environment; *entry; entry++) free(*entry);
    free((void *)settings.environment);
    return status;
}
