#include "sim/machine.h"

#include "sim/archive.h"
#include "sim/linux/linux.h"
#include "sim/os.h"
#include "sim/standalone/standalone.h"
#include "exec/memory_budget.h"
#include "exec/memory_changes.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct Notice {
    struct Notice *next;
    char text[256];
} Notice;

enum { MAX_NOTICES = 100 }; // a guest can provoke any number

static void release_program(Machine *machine) {
    if (machine->engine) engine_destroy(machine->engine);
    if (machine->memory) memory_destroy(machine->memory);
    archive_close(machine->archive);
    machine->archive = NULL;
    machine->engine = NULL;
    machine->memory = NULL;
    while (machine->image_count) image_close(machine->images[--machine->image_count]);
}

typedef struct LimitText {
    char text[96];
} LimitText;

static LimitText memory_limit(const Machine *machine) {
    LimitText limit;
    snprintf(limit.text, sizeof limit.text, "the limit of %.10g MiB of memory; to allow more, add: --max-memory=SIZE",
             (double)machine->options.max_memory / (1 << 20));
    return limit;
}

static bool refuse_size(const Machine *machine, const Image *image, Failure *failure) {
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: loading it would pass %s", image->path, memory_limit(machine).text);
}

bool machine_refuse_segments(Machine *machine, const Image *image, Failure *failure) {
    if (memory_take_shortage(machine->memory) == SHORTAGE_OF_BUDGET) return refuse_size(machine, image, failure);
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: out of memory: the host cannot hold its segments", image->path);
}

void machine_lack_memory(Machine *machine) {
    fail(&machine->failure, FAILURE_SIMULATOR, "out of memory: the host has no more for the program");
    machine_halt(machine, (Halt){.kind = HALT_FAILED});
}

bool machine_allows_memory(Machine *machine, uint64_t bytes) {
    if (bytes + 2ULL * CHUNK_BYTES <= memory_budget_left(machine->memory)) return true; // a range may straddle chunks
    machine_notice(machine, "the program asks for more than %s", memory_limit(machine).text);
    return false;
}

bool machine_check_memory(Machine *machine) {
    Shortage shortage = machine->memory ? memory_take_shortage(machine->memory) : SHORTAGE_NONE;
    if (shortage == SHORTAGE_OF_HOST) machine_lack_memory(machine);
    if (shortage != SHORTAGE_OF_BUDGET) return shortage == SHORTAGE_NONE;
    machine_halt(machine, (Halt){.kind = HALT_FAILED});
    return fail(&machine->failure, FAILURE_LIMIT, "the program has reached %s", memory_limit(machine).text);
}

bool machine_replace_program(Machine *machine, Image *program, Failure *failure) {
    release_program(machine);
    machine_add_image(machine, program);
    host_set_program(machine->host, program);
    machine->memory = memory_create();
    if (!machine->memory)
        return fail(failure, FAILURE_SIMULATOR, "cannot reserve the guest's address space: %s", strerror(errno));
    memory_set_budget(machine->memory, machine->options.max_memory);
    uint64_t bytes = 0;
    for (unsigned i = 0; i < program->segment_count; i++) bytes += program->segments[i].size;
    if (bytes > machine->options.max_memory) return refuse_size(machine, program, failure);
    const char *error;
    machine->engine = engine_create(machine->memory, &machine->options.engine, &error);
    return machine->engine || fail(failure, FAILURE_SIMULATOR, "%s", error);
}

// A guest that could replace the plug-in would have its own code run by the host.
static bool exposes_plugin(const Machine *machine) {
    char path[PATH_MAX];
    return machine->options.host.sandbox && engine_plugin_path(path) && host_sandbox_holds(machine->host, path);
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
    machine->os = machine->options.os == OS_STANDALONE ? &standalone_os : &linux_os;
    machine->os_state = calloc(1, machine->os->state_bytes);
    if (!machine->os_state) return fail(failure, FAILURE_SIMULATOR, "out of memory");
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
    for (unsigned i = 0; i < machine->state.thread_count; i++) free(machine->threads[i]);
    for (Notice *notice = machine->notices_given, *next; notice; notice = next) {
        next = notice->next;
        free(notice);
    }
    release_program(machine);
    host_destroy(machine->host);
    free(machine->os_state);
    free(machine);
}

void machine_add_image(Machine *machine, Image *image) {
    // A run that goes back to a snapshot loads its libraries again.
    const Image *known = machine->archive ? machine_image_at(machine, image->start) : NULL;
    bool repeated = known && known->start == image->start && !strcmp(known->path, image->path);
    if (!repeated && machine->image_count < MAX_IMAGES)
        machine->images[machine->image_count++] = image;
    else
        image_close(image);
}

Image *machine_image_at(const Machine *machine, uint32_t address) {
    for (unsigned i = machine->image_count; i-- > 0;)
        if (image_contains(machine->images[i], address)) return machine->images[i];
    return NULL;
}

void machine_notice(Machine *machine, const char *format, ...) {
    if (!machine->options.notices) return;
    Notice notice = {.next = machine->notices_given};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);
    unsigned count = 0;
    for (const Notice *given = notice.next; given; given = given->next)
        if (!strcmp(given->text, notice.text) || ++count > MAX_NOTICES) return;
    fprintf(machine->options.notices, "hexsim: %s\n", count < MAX_NOTICES ? notice.text : "no more notices are shown");
    Notice *kept = malloc(sizeof notice);
    if (kept) machine->notices_given = memcpy(kept, &notice, sizeof notice);
}

int signal_for_stop(Stop stop, const Event *event) {
    if (stop == STOP_FLOAT_TRAP) return SIGFPE;
    if (stop == STOP_TRAP1) return SIGILL;
    if (stop != STOP_FAULT) return SIGTRAP;
    switch (event->cause) {
    case CAUSE_FETCH_DENIED:
    case CAUSE_LOAD_DENIED:
    case CAUSE_STORE_DENIED:
    case CAUSE_FETCH_NOT_USER:
    case CAUSE_LOAD_NOT_USER:
    case CAUSE_STORE_NOT_USER:
    case CAUSE_STACK_LIMIT: return SIGSEGV;
    case CAUSE_HOST_MEMORY:
    case CAUSE_MISALIGNED_PC:
    case CAUSE_MISALIGNED_LOAD:
    case CAUSE_MISALIGNED_STORE: return SIGBUS;
    default: return cause_is_miss(event->cause) ? SIGSEGV : SIGILL;
    }
}

Thread *thread_numbered(const Machine *machine, unsigned number) {
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (machine->threads[i]->number == number) return machine->threads[i];
    return NULL;
}
