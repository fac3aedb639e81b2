#include "sim/core/state.h"

#include "sim/core/page_store.h"
#include "sim/core/vector_length.h"
#include "sim/os.h"
#include "exec/memory/budget.h"
#include "exec/memory/changes.h"
#include "base/escape.h"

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
    page_store_close(machine->page_store);
    machine->page_store = NULL;
    machine->engine = NULL;
    machine->memory = NULL;
    while (machine->image_count) image_close(machine->images[--machine->image_count]);
}

void machine_release(Machine *machine) {
    for (unsigned i = 0; i < machine->state.thread_count; i++) free(machine->threads[i]);
    for (Notice *notice = machine->notices_given, *next; notice; notice = next) {
        next = notice->next;
        free(notice);
    }
    release_program(machine);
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
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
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
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    return fail(&machine->failure, FAILURE_LIMIT, "the program has reached %s", memory_limit(machine).text);
}

bool machine_replace_program(Machine *machine, Image *program, Failure *failure) {
    release_program(machine);
    machine->state.vector_bytes = machine->options.vector_bytes;
    machine->images[machine->image_count++] = program;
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

void machine_add_image(Machine *machine, Image *image) {
    vector_length_check_library(machine, image);
    // A run that goes back to a snapshot loads its libraries again.
    const Image *known = machine->page_store ? machine_image_at(machine, image->start) : NULL;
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
    fputs("hexsim: ", machine->options.notices);
    put_line(count < MAX_NOTICES ? notice.text : "no more notices are shown", machine->options.notices);
    Notice *kept = malloc(sizeof notice);
    if (kept) machine->notices_given = memcpy(kept, &notice, sizeof notice);
}

int signal_for_stop(CpuStop stop, const Event *event) {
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
