#include "sim/machine.h"

#include "sim/linux/linux.h"
#include "sim/standalone/detect.h"
#include "sim/standalone/standalone.h"
#include "sim/check/checker.h"
#include "sim/timing/timing.h"
#include "sim/os.h"

#include <stdlib.h>
#include <string.h>

static void pass_notice(void *machine, const char *text) { machine_notice(machine, "%s", text); }

static bool create_host(Machine *machine, HostOptions options, Failure *failure) {
    options.max_open_files = options.max_open_files ?: DEFAULT_OPEN_FILES;
    options.max_processes = options.max_processes ?: DEFAULT_PROCESSES;
    options.steady_pipes = machine->options.deterministic;
    options.notify = pass_notice;
    options.context = machine;
    options.packets = &machine->state.counters.packets;
    machine->host = host_create(&options, failure);
    return machine->host;
}

static bool install_os(Machine *machine, const Os *os, const void *options, size_t size) {
    machine->os = os;
    machine->os_state = calloc(1, os->state_bytes);
    machine->os_options = malloc(size);
    if (machine->os_options) memcpy(machine->os_options, options, size);
    return machine->os_state && machine->os_options;
}

static bool start(Machine *machine, const MachineOptions *options, Failure *failure) {
    if (!create_host(machine, options->host, failure)) return false;
    if (machine->options.timing && !(machine->cycle_model = timing_create()))
        return fail(failure, FAILURE_SIMULATOR, "out of memory");
    if (options->check.checks && !checker_create(machine, &options->check, failure)) return false;
    Image *program = host_open_program(machine->host, machine->options.program, IMAGE_TO_RUN, failure);
    if (!program || !machine_replace_program(machine, program, failure)) return false;
    bool standalone = options->os ? options->os == OS_STANDALONE : looks_standalone(program);
    if (program->omission == OMISSION_MEMORY) return image_is_complete(program, failure);
    if (!standalone && options->standalone.files[0].path)
        return fail(failure, FAILURE_SIMULATOR,
                    "%s is a Linux program, and only a standalone one can have %s loaded beside it", program->path,
                    options->standalone.files[0].path);
    bool installed = standalone ? install_os(machine, &standalone_os, &options->standalone, sizeof options->standalone)
                                : install_os(machine, &linux_os, &options->kernel, sizeof options->kernel);
    if (!installed) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    return machine->os->start(machine, failure);
}

Machine *machine_create(const MachineOptions *options, Failure *failure) {
    size_t room = options->core.max_threads > DEFAULT_THREADS ? options->core.max_threads : DEFAULT_THREADS;
    Machine *machine = malloc(sizeof *machine + room * sizeof(Thread *)); // clearing the table would slow every start
    if (!machine) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *machine = (Machine){.options = options->core, .state.random = options->seed};
    machine->options.max_memory = options->core.max_memory ?: DEFAULT_MEMORY;
    machine->options.max_threads = options->core.max_threads ?: DEFAULT_THREADS;
    if (start(machine, options, failure)) return machine;
    machine_destroy(machine);
    return NULL;
}

void machine_destroy(Machine *machine) {
    if (!machine) return;
    machine_release_threads(machine);
    machine_release_notices(machine);
    machine_release_program(machine);
    timing_destroy(machine->cycle_model);
    checker_destroy(machine);
    host_destroy(machine->host);
    free(machine->os_options);
    free(machine->os_state);
    free(machine);
}
