// System calls and semihosting calls with any numbers and arguments, inside the sandbox. The guest does not own the
// process, so it cannot fork or signal.
#include "tests/fuzz/require.h"
#include "tests/fuzz/scene.h"
#include "sim/machine.h"
#include "sim/linux/call.h"
#include "sim/core/stepping.h"

#include <elf.h>
#include <fcntl.h>

enum { CODE = 0x10000, DATA = 0x20000, SLOT_BYTES = 256, SLOTS = 16, DATA_BYTES = SLOTS * SLOT_BYTES };
enum { MAX_CALLS = 64, DETERMINISTIC_ID = 1000, SYNC = 81, TRAP0_0 = 0x5400c000, TRAP0_1 = 0x5400c004 };

typedef struct Program {
    Elf32_Ehdr header;
    Elf32_Phdr segment;
    uint32_t traps[2]; // for semihosting, and for Linux
} Program;

static const Program program = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_machine = EM_QDSP6,
               .e_version = EV_CURRENT,
               .e_entry = CODE + offsetof(Program, traps),
               .e_phoff = offsetof(Program, segment),
               .e_flags = ARCH_V60,
               .e_ehsize = sizeof(Elf32_Ehdr),
               .e_phentsize = sizeof(Elf32_Phdr),
               .e_phnum = 1},
    .segment = {PT_LOAD, 0, CODE, CODE, sizeof(Program), DATA + DATA_BYTES - CODE, PF_R | PF_W | PF_X, 0},
    .traps = {TRAP0_0, TRAP0_1},
};

typedef struct Run {
    const uint8_t *next, *end; // of the input, which goes on with zeros
    Machine *machine;
    unsigned slot; // of the guest's data, to be used next
    uint32_t results[4];
} Run;

static uint8_t take_byte(Run *run) { return run->next < run->end ? *run->next++ : 0; }

static uint32_t take_word(Run *run) {
    uint32_t word = 0;
    for (int i = 0; i < 4; i++) word = word << 8 | take_byte(run);
    return word;
}

#define TAKE_ONE_OF(run, choices) (choices)[take_byte(run) % (sizeof(choices) / sizeof *(choices))]

static uint32_t put(Run *run, const void *bytes, size_t size) {
    uint32_t address = DATA + run->slot++ % SLOTS * SLOT_BYTES;
    memory_poke(run->machine->memory, address, bytes, size);
    return address;
}

static uint32_t take_path(Run *run) {
    static const char *const whole[] = {"",          "/dev/null",       "/dev/zero",      "/dev/stdin", "/dev/fd/3",
                                        "/dev/fd/4", "/proc/self/fd/0", "/proc/self/exe", "/library"};
    static const char *const parts[] = {"file", "folder", "new", "link", "up", "..", ".", "", "outside", "secret"};
    unsigned count = take_byte(run) % 6;
    char path[SLOT_BYTES], *end = count ? path : stpcpy(path, TAKE_ONE_OF(run, whole));
    for (unsigned i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? "/" : ""), TAKE_ONE_OF(run, parts));
    return put(run, path, end + 1 - path);
}

static uint32_t take_number(Run *run) {
    static const uint32_t edges[] = {AT_FDCWD, -1, INT32_MAX, 1u << 31, -LINUX_PAGE, CODE, DATA + LINUX_PAGE - 1};
    switch (take_byte(run) % 7) {
    case 0: return 0;
    case 1: return take_byte(run) % 8;
    case 2: return TAKE_ONE_OF(run, run->results);
    case 3: return TAKE_ONE_OF(run, edges);
    case 4: return 1u << take_byte(run) % 32 | take_byte(run);
    case 5: return DATA + take_byte(run) % SLOTS * SLOT_BYTES;
    default: return take_word(run);
    }
}

static uint32_t take_structure(Run *run) {
    uint32_t words[8] = {0};
    for (unsigned i = 0, count = take_byte(run) % 9; i < count; i++) words[i] = take_number(run);
    return put(run, words, sizeof words);
}

static uint32_t take_plausible(Run *run, ArgKind kind) {
    static const uint32_t sizes[] = {sizeof(SignalSet), 1, 2, 88, SLOT_BYTES, LINUX_PAGE, 2 * LINUX_PAGE};
    switch (kind) {
    case ARG_DIRECTORY: return AT_FDCWD;
    case ARG_PATH ... ARG_TEXT: return take_path(run);
    case ARG_TEXTS ... ARG_TIME_OUT:
    case ARG_SIGNAL_SET: return take_structure(run);
    case ARG_POINTER: return take_byte(run) % 2 ? take_structure(run) : TAKE_ONE_OF(run, run->results);
    case ARG_INT: return take_byte(run) % 4 ? take_byte(run) % 4 : DETERMINISTIC_ID;
    case ARG_SIZE: return TAKE_ONE_OF(run, sizes);
    case ARG_FD:
    case ARG_CLOCK:
    case ARG_PROTECTION: return take_byte(run) % 8;
    case ARG_SIGNAL:
    case ARG_FUTEX_OP:
    case ARG_FCNTL_OP:
    case ARG_MAP_FLAGS: return take_byte(run) % 40;
    case ARG_IOCTL_OP: return 'T' << 8 | take_byte(run) % 96;
    default: return take_number(run);
    }
}

static uint32_t take_argument(Run *run, ArgKind kind) {
    switch (take_byte(run) % 8) {
    case 5: return take_path(run);
    case 6: return take_structure(run);
    case 7: return take_number(run);
    default: return take_plausible(run, kind);
    }
}

static void prepare_system_call(Run *run, uint32_t *reg) {
    reg[6] = take_byte(run);
    reg[6] |= take_byte(run) % 2 << 8;
    if (reg[6] == SYNC) reg[6]++; // it would wait for all of the host's disks
    const CallRow *row = call_row(reg[6]);
    for (unsigned i = 0; row && i < CALL_ARGS && row->args[i]; i++) reg[i] = take_argument(run, row->args[i]);
}

static void prepare_semihosting_call(Run *run, uint32_t *reg) {
    static const uint32_t calls[][2] = {
#define CALL(number, name, words, result) {number, words},
#define IDLE(number, name) {number, 0},
#include "sim/standalone/calls.def"
        {UINT32_MAX, 0}};
    const uint32_t *call = TAKE_ONE_OF(run, calls);
    uint32_t words[4] = {0};
    for (unsigned i = 0; i < (call[1] ?: 2); i++) words[i] = take_argument(run, i ? ARG_HEX : ARG_PATH);
    reg[0] = call[0];
    reg[1] = call[1] ? put(run, words, call[1] * sizeof *words) : words[0];
    if (!call[1]) reg[2] = words[1];
}

// A call that would wait gets one more attempt, and is then abandoned.
static void make_call(Run *run, bool standalone) {
    Machine *machine = run->machine;
    Thread *thread = machine_thread(machine);
    (standalone ? prepare_semihosting_call : prepare_system_call)(run, thread->cpu.reg);
    thread->cpu.reg[REG_PC] = program.header.e_entry + (standalone ? 0 : sizeof *program.traps);
    thread->waiting = false;
    machine->state.turn_end = UINT64_MAX;
    machine_attempt(machine);
    if (!machine_halted(machine)) machine->os->tick(machine);
    memmove(run->results + 1, run->results, sizeof run->results - sizeof *run->results);
    run->results[0] = machine_thread(machine)->cpu.reg[0];
    uint8_t data[DATA_BYTES];
    if (memory_peek(machine->memory, DATA, data, sizeof data)) REQUIRE(!scene_is_betrayed_by(data, sizeof data));
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    scene_create(&program, sizeof program);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Run run = {.next = data, .end = data + size};
    unsigned choices = take_byte(&run);
    bool standalone = choices % 4 == 0;
    scene_enter();
    FILE *sink = fopen("/dev/null", "we");
    MachineOptions options = {
        .host = {.sandbox = SCENE_SANDBOX, .sysroot = choices & 4 ? SCENE_SYSROOT : NULL, .max_open_files = 16},
        .os = standalone ? OS_STANDALONE : OS_LINUX,
        .core = {.program = SCENE_PROGRAM,
                 .arguments = (char *[]){"program", NULL},
                 .environment = (char *[]){NULL},
                 .engine.kind = ENGINE_REFERENCE,
                 .max_memory = 8 << 20,
                 .max_threads = 4,
                 .deterministic = choices & 8,
                 .notices = sink,
                 .strace = choices & 16 ? sink : NULL},
    };
    Failure failure;
    REQUIRE(sink && (run.machine = machine_create(&options, &failure)));
    for (unsigned i = 0; i < MAX_CALLS && run.next < run.end && !machine_halted(run.machine); i++)
        make_call(&run, standalone);
    machine_destroy(run.machine);
    fclose(sink);
    scene_leave();
    return 0;
}
