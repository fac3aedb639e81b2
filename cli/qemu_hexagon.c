// A front end that takes qemu-hexagon's options and variables, and ends as it does.
#include "cli/environment.h"
#include "cli/option_table.h"
#include "cli/options.h"
#include "decode/cores.h"

#include <linux/binfmts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

const int usage_status = EXIT_FAILURE;

static RunOptions run;
static Environment environment;
static const char *program_name;

static size_t item_length(const char *item) { return strcspn(item, ","); }

static const char *next_item(const char *list) {
    const char *comma = strchr(list, ',');
    return comma ? comma + 1 : NULL;
}

static void set_variables(UNUSED const Option *option, const char *list) {
    for (const char *item = list; item; item = next_item(item)) {
        if (item[strcspn(item, "=,")] != '=') usage_error("-E needs VAR=VALUE, not '%s'", item);
        environment_set(&run.variables, item, item_length(item));
    }
}

static void unset_variables(UNUSED const Option *option, const char *list) {
    for (const char *item = list; item; item = next_item(item)) {
        environment_unset(&environment, item, strcspn(item, "=,"));
        environment_unset(&run.variables, item, strcspn(item, "=,"));
    }
}

static void set_core(const Option *option, const char *model) {
    if (!strcmp(model, "help") || !strcmp(model, "?")) {
        puts("Available CPUs:");
        FOR_EACH_CORE(core) printf("  %s\n", core->name);
        print_and_exit("  any\n");
    }
    // What follows a comma are properties of QEMU's model.
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)item_length(model), model);
    run.machine.core.arch = strcmp(name, "any") ? parse_arch(option->name, name) : ARCH_LATEST;
}

// As in QEMU, a prefix that does not exist is as good as none.
static void set_prefix(UNUSED const Option *option, const char *path) {
    run.machine.host.sysroot = access(path, F_OK) == 0 ? path : NULL;
}

static void set_seed(const Option *option, const char *text) {
    run.machine.core.seeded = true;
    run.machine.seed = parse_count(option->name, text);
}

static void set_release(UNUSED const Option *option, const char *text) {
    run.machine.kernel.release = *text ? text : NULL;
}

static void set_strace(UNUSED const Option *option, UNUSED const char *value) { run.machine.core.strace = stderr; }

static void set_log_items(UNUSED const Option *option, const char *list) {
    for (const char *item = list; item; item = next_item(item)) {
        int length = (int)item_length(item);
        if (length == strlen("strace") && !strncmp(item, "strace", length))
            run.machine.core.strace = stderr;
        else
            fprintf(stderr, "qemu-hexagon: -d %.*s has no effect in hexsim\n", length, item);
    }
}

static void set_port(const Option *option, const char *port) {
    run.debugger = debug_remotely;
    run.debug.port = parse_count_within(option->name, port, 0, UINT16_MAX);
}

static void show_version(UNUSED const Option *option, UNUSED const char *value) {
    print_and_exit("qemu-hexagon version 10.0.0 (hexsim %s)\n", HEXSIM_VERSION);
}

static const Option options[] = {
    {HEADING("Options, and in brackets the variables that set them too:")},
    {"-L", "DIR", "look for the dynamic loader and other files in DIR first", SETTER(set_prefix),
     .variable = "QEMU_LD_PREFIX"},
    {"-cpu", "MODEL", "the core; -cpu help lists them", SETTER(set_core), .variable = "QEMU_CPU"},
    // hexsim's messages may advise these two.
    {"-arch", "MODEL", NULL, SETTER(set_core)},
    {"-hvx-length", "BYTES", NULL, VECTOR_LENGTH(run.machine.core.vector_bytes)},
    {"-E", "VAR=VALUE", "set variables for the program; commas separate several", SETTER(set_variables),
     .variable = "QEMU_SET_ENV"},
    {"-U", "VAR", "remove variables", SETTER(unset_variables), .variable = "QEMU_UNSET_ENV"},
    {"-0", "NAME", "the program's argv[0]", TEXT(program_name), .variable = "QEMU_ARGV0"},
    {"-s", "SIZE", "bytes of stack, such as 16M", SIZE(run.machine.kernel.stack_bytes, 1, 4095u << 20),
     .variable = "QEMU_STACK_SIZE"},
    {"-g", "PORT", "wait for a debugger on 127.0.0.1:PORT", SETTER(set_port), .variable = "QEMU_GDB"},
    {"-strace", NULL, "print each system call", SETTER(set_strace), .variable = "QEMU_STRACE"},
    {"-D", "FILE", "print them to FILE", TEXT(run.strace_path), .variable = "QEMU_LOG_FILENAME"},
    {"-d", "ITEMS", "of the items, only strace has an effect", SETTER(set_log_items), .variable = "QEMU_LOG"},
    {"-seed", "N", "the seed of the program's random bytes", SETTER(set_seed), .variable = "QEMU_RAND_SEED"},
    {"-r", "RELEASE", "the kernel's release, as uname gives it", SETTER(set_release), .variable = "QEMU_UNAME"},
    {"-version", NULL, "print the version", SETTER(show_version), .variable = "QEMU_VERSION"},
    {"-h", NULL, "print this text", SETTER(show_help)},
    {"-help", NULL, "the same", SETTER(show_help)},

    {HEADING("Accepted, but without effect:"), .names_only = true},
    {"-B", .argument = "ADDRESS"},
    {"-R", .argument = "SIZE"},
    {"-p", .argument = "SIZE"},
    {"-tb-size", .argument = "SIZE"},
    {"-dfilter", .argument = "RANGES"},
    {"-trace", .argument = "EVENTS"},
    {.name = "-one-insn-per-tb"},
    {.name = "-singlestep"},
    {.name = "-perfmap"},
    {.name = "-jitdump"},
    {0},
};

static const CommandLine command_line = {
    .usage = "usage: qemu-hexagon [options] program [arguments...]\n"
             "hexsim with the command line of qemu-hexagon.\n",
    .options = options,
    .epilogue = OPTIONS_VARIABLE_HELP,
    .single_dash = true,
};

int main(int argc, char **argv) {
    run = run_defaults();
    environment_add_all(&environment, environ);
    MachineOptions *machine = &run.machine;
    machine->core.max_memory = MAX_MEMORY;
    // QEMU has 128-byte vectors, performs misaligned accesses, and takes every trap0 for a system call.
    machine->os = OS_LINUX;
    machine->core.fallback_vector_bytes = 128;
    machine->kernel.any_trap_calls = true;
    machine->kernel.least_stack_bytes = USUAL_STACK_BYTES;
    machine->kernel.qemu_registers = true;
    machine->core.allow_misaligned = true;
    run.die_of_signal = true;
    run.load_failure_status = EXIT_FAILURE;
    run = add_options_from_variable(run);
    if (run.debug.mode) run.debugger = debug_remotely;

    char **words = options_parse(&command_line, argc, argv);
    if (!*words) usage_error("no program to run");
    machine->core.program = *words;
    // With binfmt_misc's P flag, the kernel gives the program's path and then its own argv[0].
    if (getauxval(AT_FLAGS) & AT_FLAGS_PRESERVE_ARGV0 && words[1]) words++;
    if (getauxval(AT_EXECFD)) close((int)getauxval(AT_EXECFD)); // from the O flag; it is not the guest's
    if (program_name) *words = (char *)program_name;
    machine->core.arguments = words;
    machine->core.environment = environment_entries(&environment);
    return run_program(&run);
}
