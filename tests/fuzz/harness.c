#include "tests/fuzz/harness.h"

#include "tests/fuzz/require.h"
#include "tests/unit/random.h"
#include "sim/machine.h"

#include <errno.h>

enum { PATIENCE = 1000, MAX_PACKETS = 100000, MAX_ALLOCATION = 1 << 20 };

static const Machine *current;
static unsigned looks_for_interrupts;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names

// Output is taken and dropped, no time passes, and nothing else exists.
int64_t __wrap_host_perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]) {
    (void)host;
    if (call == HOST_WRITE) return args[1].number;
    if (call == HOST_SLEEP) return args[0].number == HOST_SLEEP_FOR_FILES ? -EDEADLK : 0;
    return call == HOST_CLOCK || call == HOST_TAKE_SIGNAL || call == SYS_getpid ? 0 : -ENOSYS;
}

Image *__wrap_host_open_image(Host *host, int directory, const char *path, Failure *failure) {
    (void)host, (void)directory;
    fail(failure, FAILURE_NOT_LOADABLE, "%s: there are no files", path);
    errno = ENOENT;
    return NULL;
}

bool __wrap_host_take_interrupt(Host *host) {
    (void)host;
    return ++looks_for_interrupts % PATIENCE == 0 || current->state.counters.packets > MAX_PACKETS;
}

// NOLINTEND(bugprone-reserved-identifier)

// The debugger is compiled to call these three. Every file holds the same lines, and what is written goes nowhere.
FILE *harmless_fopen(const char *path, const char *mode) {
    static char lines[] = "\xef\xbb\xbf"
                          "first\r\n\tsecond\33\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\nlast";
    (void)path;
    return *mode == 'r' ? fmemopen(lines, sizeof lines - 1, "r") : fopencookie(NULL, "w", (cookie_io_functions_t){0});
}

void *scarce_malloc(size_t size) { return size <= MAX_ALLOCATION ? malloc(size) : NULL; }
void *scarce_calloc(size_t count, size_t size) { return count * size <= MAX_ALLOCATION ? calloc(count, size) : NULL; }

Machine *harmless_machine(const char *program, Failure *failure) {
    static char *const arguments[] = {"guest", "fuzzed", NULL};
    MachineOptions options = {.kernel.stack_bytes = 1 << 16,
                              .core = {.program = program,
                                       .arguments = arguments,
                                       .environment = arguments + 2,
                                       .engine = {.kind = ENGINE_INTERP, .level = host_best_level()},
                                       .vector_bytes = 128,
                                       .max_memory = 16 << 20,
                                       .deterministic = true,
                                       .notices = stdout}};
    Machine *machine = machine_create(&options, failure);
    current = machine;
    looks_for_interrupts = 0;
    return machine;
}

Machine *harmless_guest(unsigned number) {
    static const char *const guests[] = {"../guests/plain.elf", "../guests/optimised.elf", "../guests/standalone.elf",
                                         "../guests/threads.elf"};
    Failure failure;
    Machine *machine = harmless_machine(guests[number % COUNT_OF(guests)], &failure);
    if (!machine) report_finding(failure.text);
    return machine;
}

Session *quiet_session(Machine *machine) {
    Session *session = session_create(machine, stdout, stdout);
    session->moves = true;
    return session;
}

uint64_t machine_digest(const Machine *machine) {
    uint64_t digest = machine->state.counters.packets;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        const Cpu *cpu = &machine->threads[i]->cpu;
        for (unsigned reg = REG_R0; reg <= REG_P3; reg++) digest = digest * 31 + cpu_read(cpu, reg);
        for (unsigned reg = 0; reg < REG_VTMP - REG_V0; reg++)
            for (unsigned at = 0; at < cpu->vector_bytes; at++) digest = digest * 31 + cpu->vector[reg][at];
    }
    return digest;
}
