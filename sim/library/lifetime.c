// Creating, configuring, loading and saving a machine.
#include "sim/library/private.h"

#include "sim/core/snapshot.h"
#include "exec/memory/watcher.h"
#include "base/array.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

struct hexsim_snapshot {
    Snapshot *inner;
    Buffers buffers;
    TimedEvents events;
};

const char *hexsim_version(void) { return HEXSIM_VERSION; }

void set_message(hexsim_machine *machine, const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0) message = NULL;
    va_end(arguments);
    free(machine->message);
    machine->message = message;
}

static hexsim_status out_of_memory(hexsim_machine *machine) {
    return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
}

const char *hexsim_message(const hexsim_machine *machine) { return machine->message ?: ""; }

hexsim_status require(hexsim_machine *machine, unsigned phases) {
    if (machine->phase & phases) return HEXSIM_OK;
    if (machine->phase == PHASE_EMPTY) return explain(machine, HEXSIM_ERROR_STATE, "no program is loaded");
    if (phases == PHASE_EMPTY) return explain(machine, HEXSIM_ERROR_STATE, "a program is loaded already");
    return explain(machine, HEXSIM_ERROR_STATE, "that cannot be done from this hook");
}

hexsim_machine *hexsim_create(void) {
    hexsim_machine *machine = malloc(sizeof *machine);
    if (machine)
        *machine = (hexsim_machine){.phase = PHASE_EMPTY,
                                    .options.core = {.engine.level = host_best_level(), .embedded = true}};
    return machine;
}

static void free_list(char *const *list) {
    for (char *const *item = list; item && *item; item++) free(*item);
    free((void *)list);
}

static char **copy_list(const char *const *list) {
    size_t count = 0;
    while (list && list[count]) count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        if ((copy[i] = strdup(list[i]))) continue;
        free_list(copy);
        return NULL;
    }
    return copy;
}

static void forget_program(MachineOptions *options) {
    free((void *)options->core.program);
    free_list(options->core.arguments);
    free_list(options->core.environment);
    options->core.program = NULL;
    options->core.arguments = options->core.environment = NULL;
}

void hexsim_destroy(hexsim_machine *machine) {
    if (!machine) return;
    machine_destroy(machine->inner);
    forget_program(&machine->options);
    free(machine->events.list);
    free((void *)machine->options.host.sysroot);
    free((void *)machine->options.host.sandbox);
    free((void *)machine->options.core.timing);
    free(machine->timing_json);
    free((void *)machine->options.check.suppressions);
    free(machine->buffers.list);
    free(machine->message);
    free(machine->signature);
    free(machine);
}

static bool set_arch(MachineOptions *options, uint64_t version) {
    const Core *core = core_numbered(version);
    if (core || !version) options->core.arch = core ? core->arch : 0;
    return core || !version;
}

static bool set_number(MachineOptions *options, hexsim_option option, uint64_t value) {
    static const OsKind systems[] = {OS_DETECT, OS_LINUX, OS_STANDALONE};
    static const EngineKind engines[] = {ENGINE_AUTO, ENGINE_INTERP, ENGINE_JIT, ENGINE_REFERENCE};
    if (option == HEXSIM_OPTION_ARCH) return set_arch(options, value);
    if (option == HEXSIM_OPTION_HVX_LENGTH && (value == 0 || value == 64 || value == 128))
        options->core.vector_bytes = value;
    else if (option == HEXSIM_OPTION_OS && value <= HEXSIM_OS_STANDALONE)
        options->os = systems[value];
    else if (option == HEXSIM_OPTION_ENGINE && value <= HEXSIM_ENGINE_REFERENCE)
        options->core.engine.kind = engines[value];
    else if (option == HEXSIM_OPTION_DETERMINISTIC && value <= 1)
        options->core.deterministic = value;
    else if (option == HEXSIM_OPTION_ALLOW_MISALIGNED && value <= 1)
        options->core.allow_misaligned = value;
    else if (option == HEXSIM_OPTION_MAX_MEMORY && (!value || value >= MIN_MEMORY) && value <= MAX_MEMORY)
        options->core.max_memory = value;
    else if (option == HEXSIM_OPTION_MAX_THREADS && value <= MAX_THREADS)
        options->core.max_threads = value;
    else if (option == HEXSIM_OPTION_MAX_OPEN_FILES && (!value || value >= MIN_OPEN_FILES) && value <= MAX_OPEN_FILES)
        options->host.max_open_files = value;
    else if (option == HEXSIM_OPTION_MAX_DISK && value <= INT64_MAX)
        options->host.max_disk_bytes = value;
    else if (option == HEXSIM_OPTION_HARDWARE_THREADS && value <= MAX_HARDWARE_THREADS)
        options->core.hardware_threads = value;
    else if (option == HEXSIM_OPTION_SUBSYSTEM_BASE && (!value || is_subsystem_base(value)))
        options->standalone.devices.subsystem_base = value;
    else if (option == HEXSIM_OPTION_CHECK && value <= 1)
        options->check.checks = value ? CHECK_DEFAULT : 0;
    else
        return false;
    return true;
}

hexsim_status hexsim_set_option(hexsim_machine *machine, hexsim_option option, uint64_t value) {
    OR_RETURN(require(machine, PHASE_EMPTY));
    if (option == HEXSIM_OPTION_TIMING && value <= 1) return hexsim_set_text_option(machine, option, value ? "" : NULL);
    if (set_number(&machine->options, option, value)) return HEXSIM_OK;
    return explain(machine, HEXSIM_ERROR_ARGUMENT, "option %d cannot be %" PRIu64, option, value);
}

static hexsim_status set_checks(hexsim_machine *machine, const char *text) {
    Failure failure;
    unsigned checks = 0;
    if (text && !checks_parse(text, &checks, &failure))
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "%s", failure.text);
    machine->options.check.checks = checks;
    return HEXSIM_OK;
}

hexsim_status hexsim_set_text_option(hexsim_machine *machine, hexsim_option option, const char *text) {
    OR_RETURN(require(machine, PHASE_EMPTY));
    if (option == HEXSIM_OPTION_CHECK) return set_checks(machine, text);
    MachineOptions *options = &machine->options;
    const char **setting = option == HEXSIM_OPTION_SYSROOT        ? &options->host.sysroot
                           : option == HEXSIM_OPTION_SANDBOX      ? &options->host.sandbox
                           : option == HEXSIM_OPTION_TIMING       ? &options->core.timing
                           : option == HEXSIM_OPTION_SUPPRESSIONS ? &options->check.suppressions
                                                                  : NULL;
    if (!setting) return explain(machine, HEXSIM_ERROR_ARGUMENT, "option %d cannot be text", option);
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy) return out_of_memory(machine);
    free((void *)*setting);
    *setting = copy;
    return HEXSIM_OK;
}

static hexsim_status status_of_failure(FailureKind kind) {
    if (kind == FAILURE_NOT_FOUND) return HEXSIM_ERROR_NOT_FOUND;
    return kind == FAILURE_NOT_LOADABLE ? HEXSIM_ERROR_PROGRAM : HEXSIM_ERROR_HOST;
}

static bool copy_buffers(Buffers *to, const Buffers *from) {
    if (!ARRAY_RESERVE(to->list, from->count, &to->room)) return false;
    Buffer *list = to->list;
    size_t room = to->room;
    *to = *from;
    to->list = list;
    to->room = room;
    if (from->count) memcpy(list, from->list, from->count * sizeof *list);
    return true;
}

static bool copy_events(TimedEvents *to, const TimedEvents *from) {
    if (!ARRAY_RESERVE(to->list, from->count, &to->room)) return false;
    to->count = from->count;
    if (from->count) memcpy(to->list, from->list, from->count * sizeof *to->list);
    return true;
}

// An execve leaves the buffers behind.
static bool follow_process(void *machine, ProcessEvent event) {
    return event != PROCESS_WILL_EXEC || copy_buffers(&((hexsim_machine *)machine)->buffers, &(Buffers){0});
}

static hexsim_status prepare(hexsim_machine *machine) {
    machine->inner->on_event = follow_process;
    machine->inner->event_context = machine;
    intercept_os(machine);
    machine->phase = PHASE_IDLE;
    return link_image(machine);
}

hexsim_status hexsim_load(hexsim_machine *machine, const char *path, const char *const *arguments,
                          const char *const *environment) {
    OR_RETURN(require(machine, PHASE_EMPTY));
    MachineOptions *options = &machine->options;
    options->core.program = strdup(path);
    options->core.arguments = copy_list(arguments ?: (const char *const[]){path, NULL});
    options->core.environment = copy_list(environment);
    Failure failure = {FAILURE_SIMULATOR, "out of memory"};
    if (options->core.program && options->core.arguments && options->core.environment)
        machine->inner = machine_create(options, &failure);
    hexsim_status status =
        machine->inner ? prepare(machine) : explain(machine, status_of_failure(failure.kind), "%s", failure.text);
    if (status == HEXSIM_OK) return status;
    machine_destroy(machine->inner);
    machine->inner = NULL;
    machine->phase = PHASE_EMPTY;
    machine->has_faulted = false;
    forget_program(options);
    return status;
}

// The host program may have written to any buffer through a pointer.
static void mark_viewed_buffers_changed(hexsim_machine *machine) {
    for (size_t i = 0; machine->has_views && i < machine->buffers.count; i++) {
        const Buffer *buffer = &machine->buffers.list[i];
        if (!buffer->freed) memory_span_quietly(machine->inner->memory, buffer->address, buffer->size, ACCESS_WRITE);
    }
}

hexsim_status hexsim_take_snapshot(hexsim_machine *machine, hexsim_snapshot **snapshot) {
    *snapshot = NULL;
    OR_RETURN(require(machine, PHASE_IDLE));
    Failure failure;
    mark_viewed_buffers_changed(machine);
    Snapshot *inner = snapshot_take(machine->inner, &failure);
    if (!inner) return explain(machine, HEXSIM_ERROR_HOST, "%s", failure.text);
    hexsim_snapshot *taken = calloc(1, sizeof *taken);
    if (!taken || !copy_buffers(&taken->buffers, &machine->buffers) || !copy_events(&taken->events, &machine->events)) {
        if (taken) free(taken->buffers.list);
        free(taken);
        snapshot_destroy(inner);
        return out_of_memory(machine);
    }
    taken->inner = inner;
    *snapshot = taken;
    return HEXSIM_OK;
}

hexsim_status hexsim_restore_snapshot(hexsim_machine *machine, const hexsim_snapshot *snapshot) {
    OR_RETURN(require(machine, PHASE_IDLE));
    Failure failure;
    mark_viewed_buffers_changed(machine);
    if (!snapshot_restore(machine->inner, snapshot->inner, &failure))
        return explain(machine, machine->inner->state.halt.kind == HALT_FAILED ? HEXSIM_FAILED : HEXSIM_ERROR_ARGUMENT,
                       "%s", failure.text);
    copy_buffers(&machine->buffers, &snapshot->buffers); // the lists never shrink, so this needs no memory
    copy_events(&machine->events, &snapshot->events);
    reserve_device_pages(machine); // some may be newer than the snapshot
    return HEXSIM_OK;
}

void hexsim_destroy_snapshot(hexsim_snapshot *snapshot) {
    if (!snapshot) return;
    snapshot_destroy(snapshot->inner);
    free(snapshot->buffers.list);
    free(snapshot->events.list);
    free(snapshot);
}
