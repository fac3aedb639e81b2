#include "cli/recorded_settings.h"

#include "sim/hexsim.h"

#include <inttypes.h>

// A setting that is 0 or NULL is left out, so a recording opens in a later hexsim that has more of them.
typedef struct Setting {
    const char *name;
    size_t offset, size; // the size of a string is 0
    uint64_t most;
} Setting;

#define NUMBER(field, most) offsetof(MachineOptions, field), sizeof((MachineOptions){0}.field), most
#define STRING(field) offsetof(MachineOptions, field), 0, 0

#define LOADED_FILE(index, name)                                                                                      \
    {name, STRING(standalone.files[index].path)}, {name "-kind", NUMBER(standalone.files[index].kind, LOAD_BYTES)}, { \
        name "-address", NUMBER(standalone.files[index].address, UINT32_MAX)                                          \
    }
#define TIMER_LINE(index) {"timer-line-" #index, NUMBER(standalone.devices.timer_lines[index], L2VIC_LINES - 1)}
_Static_assert(MAX_LOADED_FILES == 8 && MAX_TIMER_FRAMES == 4, "each has its rows below");

static const Setting settings[] = {
    {"program", STRING(core.program)},
    {"os", NUMBER(os, OS_STANDALONE)},
    {"arch", NUMBER(core.arch, UINT16_MAX)},
    {"hvx-length", NUMBER(core.vector_bytes, MAX_VECTOR_BYTES)},
    {"fallback-hvx-length", NUMBER(core.fallback_vector_bytes, MAX_VECTOR_BYTES)},
    {"allow-misaligned", NUMBER(core.allow_misaligned, 1)},
    {"timing", STRING(core.timing)},
    {"deterministic", NUMBER(core.deterministic, 1)},
    {"seeded", NUMBER(core.seeded, 1)},
    {"seed", NUMBER(seed, UINT64_MAX)},
    {"schedule-seed", NUMBER(core.schedule_seed, UINT64_MAX)},
    {"ignored-signals", NUMBER(core.ignored_signals, UINT64_MAX)},
    {"blocked-signals", NUMBER(core.blocked_signals, UINT64_MAX)},
    {"check", NUMBER(check.checks, CHECK_ALL)},
    {"keep-going", NUMBER(check.keeps_going, 1)},
    {"max-memory", NUMBER(core.max_memory, MAX_MEMORY)},
    {"max-threads", NUMBER(core.max_threads, MAX_THREADS)},
    {"max-open-files", NUMBER(host.max_open_files, MAX_OPEN_FILES)},
    {"max-processes", NUMBER(host.max_processes, MAX_PROCESSES)},
    {"sandbox", STRING(host.sandbox)},
    {"sysroot", STRING(host.sysroot)},
    {"stack-size", NUMBER(kernel.stack_bytes, UINT32_MAX)},
    {"least-stack-size", NUMBER(kernel.least_stack_bytes, UINT32_MAX)},
    {"any-trap-calls", NUMBER(kernel.any_trap_calls, 1)},
    {"qemu-registers", NUMBER(kernel.qemu_registers, 1)},
    {"release", STRING(kernel.release)},
    {"search-directory", STRING(standalone.search_directory)},
    {"input", STRING(standalone.streams[0])},
    {"output", STRING(standalone.streams[1])},
    {"errors", STRING(standalone.streams[2])},
    {"memory-fill", NUMBER(standalone.memory_fill, UINT8_MAX)},
    {"allow-host-commands", NUMBER(standalone.allow_host_commands, 1)},
    {"hardware-threads", NUMBER(core.hardware_threads, MAX_HARDWARE_THREADS)},
    {"subsystem-base", NUMBER(standalone.devices.subsystem_base, MAX_SUBSYSTEM_BASE)},
    {"timer-base", NUMBER(standalone.devices.timer_base, MAX_SUBSYSTEM_BASE + TIMER_OFFSET)},
    {"l2vic-base", NUMBER(standalone.devices.l2vic_base, UINT32_MAX)},
    {"lacks-timer", NUMBER(standalone.devices.lacks_timer, 1)},
    {"lacks-l2vic", NUMBER(standalone.devices.lacks_l2vic, 1)},
    {"timer-lines", NUMBER(standalone.devices.timer_frames, MAX_TIMER_FRAMES)},
    // clang-format off
    TIMER_LINE(0), TIMER_LINE(1), TIMER_LINE(2), TIMER_LINE(3),
    LOADED_FILE(0, "load"), LOADED_FILE(1, "load-1"), LOADED_FILE(2, "load-2"), LOADED_FILE(3, "load-3"),
    LOADED_FILE(4, "load-4"), LOADED_FILE(5, "load-5"), LOADED_FILE(6, "load-6"), LOADED_FILE(7, "load-7"),
    // clang-format on
};

#define FOR_EACH_SETTING(name) \
    for (const Setting *name = settings; name < settings + sizeof settings / sizeof *settings; name++)

// Hosts are little-endian, as guests are.
static uint64_t number_of(const MachineOptions *options, const Setting *setting) {
    uint64_t number = 0;
    memcpy(&number, (const char *)options + setting->offset, setting->size);
    return number;
}

static const char *string_of(const MachineOptions *options, const Setting *setting) {
    return setting->size ? NULL : *(const char *const *)((const char *)options + setting->offset);
}

const char *settings_first_given(const MachineOptions *options) {
    FOR_EACH_SETTING(setting) {
        if (number_of(options, setting) || string_of(options, setting)) return setting->name;
    }
    return NULL;
}

Text settings_write(const MachineOptions *options) {
    Text text;
    FILE *out = text_writer(&text);
    fprintf(out, "hexsim=%s%c", HEXSIM_VERSION, 0);
    FOR_EACH_SETTING(setting) {
        if (number_of(options, setting))
            fprintf(out, "%s=%" PRIu64 "%c", setting->name, number_of(options, setting), 0);
        if (string_of(options, setting)) fprintf(out, "%s=%s%c", setting->name, string_of(options, setting), 0);
    }
    for (char *const *word = options->core.arguments; *word; word++) fprintf(out, "argument=%s%c", *word, 0);
    for (char *const *word = options->core.environment; *word; word++) fprintf(out, "variable=%s%c", *word, 0);
    fclose(out);
    return text;
}

// NULL if the string is about something else.
static char *value_of(const char *string, const char *name) {
    size_t length = strlen(name);
    return !strncmp(string, name, length) && string[length] == '=' ? (char *)string + length + 1 : NULL;
}

static bool apply(MachineOptions *options, const char *string) {
    FOR_EACH_SETTING(setting) {
        char *value = value_of(string, setting->name), *end;
        if (!value) continue;
        uint64_t number = strtoull(value, &end, 10);
        if (setting->size && (*end || number > setting->most)) return false;
        memcpy((char *)options + setting->offset, setting->size ? (void *)&number : (void *)&value,
               setting->size ?: sizeof value);
        return true;
    }
    return value_of(string, "hexsim") || value_of(string, "argument") || value_of(string, "variable");
}

static char **gather(char **list, const char *text, size_t size, const char *name) {
    for (const char *string = text; string < text + size; string += strlen(string) + 1)
        if (value_of(string, name)) *list++ = value_of(string, name);
    *list++ = NULL;
    return list;
}

static bool is_vector_length(unsigned bytes) { return bytes == 0 || bytes == 64 || bytes == 128; }

bool settings_read(MachineOptions *options, const char *text, size_t size, const char *path, Failure *failure) {
    CoreOptions *core = &options->core;
    core->ignored_signals = core->blocked_signals = 0;
    core->arguments = NULL;
    bool whole = size && !text[size - 1];
    for (const char *string = text; whole && string < text + size; string += strlen(string) + 1)
        if (!apply(options, string))
            return fail(failure, FAILURE_SIMULATOR, "%s: it was made with a setting that this hexsim lacks: %.*s", path,
                        (int)strspn(string, "abcdefghijklmnopqrstuvwxyz-=0123456789"), string);
    char **words =
        (char **)allocated(calloc(size + 2, sizeof *words)); // no list has more words than the text has bytes
    core->arguments = words;
    if (whole) gather((char **)(core->environment = gather(words, text, size, "argument")), text, size, "variable");
    const DeviceOptions *devices = &options->standalone.devices;
    bool valid = *words && core->program &&
                 (devices->subsystem_base | devices->timer_base | devices->l2vic_base) % PAGE_BYTES == 0 &&
                 is_vector_length(core->vector_bytes) && is_vector_length(core->fallback_vector_bytes) &&
                 (!core->arch || core_nearest(core->arch)->arch == core->arch) &&
                 (!options->host.max_open_files || options->host.max_open_files >= MIN_OPEN_FILES);
    return valid || fail(failure, FAILURE_SIMULATOR, "%s: damaged: its settings are not valid", path);
}
