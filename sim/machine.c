#include "sim/machine.h"

#include "sim/linux/linux.h"
#include "sim/linux/options.h"
#include "sim/os.h"
#include "sim/standalone/detect.h"
#include "sim/standalone/standalone.h"
#include "loader/open.h"

#include <stdlib.h>
#include <string.h>

// A guest that could replace the plug-in would have its own code run by the host.
static bool exposes_plugin(const Machine *machine) {
    char path[PATH_MAX];
    return machine->options.host.sandbox && engine_plugin_path(path) && host_sandbox_holds(machine->host, path);
}

static bool install_os(Machine *machine, const Os *os, const void *options, size_t size) {
    machine->os = os;
    machine->os_state = calloc(1, os->state_bytes);
    machine->os_options = malloc(size);
    if (machine->os_options) memcpy(machine->os_options, options, size);
    return machine->os_state && machine->os_options;
}

static bool start(Machine *machine, Failure *failure) {
    machine->host = host_create(&machine->options.host, failure);
    if (!machine->host) return false;
    if (exposes_plugin(machine))
        machine->options.engine.plugin_ban =
            "the sandbox holds the JIT plug-in hexsim-jit.so; choose a folder that does not";
    Image *program = image_open(machine->options.program, IMAGE_TO_RUN, failure);
    if (!program || !machine_replace_program(machine, program, failure)) return false;
    if (!machine->options.os) machine->options.os = looks_standalone(program) ? OS_STANDALONE : OS_LINUX;
    if (program->omission == OMISSION_MEMORY) return image_is_complete(program, failure);
    const MachineOptions *options = &machine->options;
    LinuxOptions kernel = {options->stack_bytes, options->any_trap_calls, options->kernel_release};
    bool installed = options->os == OS_STANDALONE
                         ? install_os(machine, &standalone_os, &options->standalone, sizeof options->standalone)
                         : install_os(machine, &linux_os, &kernel, sizeof kernel);
    if (!installed) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    return machine->os->start(machine, failure);
}

static void pass_notice(void *machine, const char *text) { machine_notice(machine, "%s", text); }

static void complete_options(Machine *machine) {
    MachineOptions *options = &machine->options;
    options->max_memory = options->max_memory ?: DEFAULT_MEMORY;
    options->max_threads = options->max_threads ?: DEFAULT_THREADS;
    options->host.max_open_files = options->host.max_open_files ?: DEFAULT_OPEN_FILES;
    options->host.max_processes = options->host.max_processes ?: DEFAULT_PROCESSES;
    options->host.steady_pipes = options->deterministic;
    options->host.notify = pass_notice;
    options->host.context = machine;
}

Machine *machine_create(const MachineOptions *options, Failure *failure) {
    size_t room = options->max_threads > DEFAULT_THREADS ? options->max_threads : DEFAULT_THREADS;
    Machine *machine = malloc(sizeof *machine + room * sizeof(Thread *)); // clearing the table would slow every start
    if (!machine) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *machine = (Machine){.options = *options};
    complete_options(machine);
    machine->state.random = options->seed;
    if (start(machine, failure)) return machine;
    machine_destroy(machine);
    return NULL;
}

void machine_destroy(Machine *machine) {
    if (!machine) return;
    machine_release_threads(machine);
    machine_release_notices(machine);
    machine_release_program(machine);
    host_destroy(machine->host);
    free(machine->os_options);
    free(machine->os_state);
    free(machine);
}
