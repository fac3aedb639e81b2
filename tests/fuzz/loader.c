// Any file must be refused in a line that names it, or else can be listed, run, reported on and debugged.
// A padding byte of its ELF header says which of these is tried.
#include "tests/fuzz/grammar.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/require.h"
#include "tests/unit/random.h"
#include "cli/disassemble.h"
#include "debugger/commands/commands.h"
#include "sim/machine.h"
#include "sim/observers/observers.h"
#include "sim/core/report.h"
#include "loader/dynamic.h"
#include "loader/frames.h"
#include "loader/lines.h"
#include "loader/open.h"
#include "loader/symbols.h"
#include "loader/vector_evidence.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_tables(Image *image) {
    size_t count;
    const Symbol *symbols = symbols_all(image, &count);
    for (const Symbol *symbol = symbols; count--; symbol++) {
        REQUIRE(symbol == symbols || symbol[-1].address <= symbol->address);
        REQUIRE(!strcmp(symbol_named(image, symbol->name)->name, symbol->name));
        const Symbol *found = symbol_at(image, symbol->address);
        REQUIRE(found ? !found->size || symbol->address - found->address < found->size : !symbol->size);
    }
    const SourceLine *rows = lines_all(image, &count);
    for (const SourceLine *row = rows; count--; row++) {
        REQUIRE(row == rows || row[-1].address <= row->address);
        if (!row->number) continue;
        REQUIRE(image_contains(image, row->address) && line_at(image, row->address)->address == row->address);
        REQUIRE(strlen(row->file) < UINT32_MAX); // so that the sanitizer reads it
        FrameRule rule;
        if (frame_rule_at(image, row->address, &rule)) REQUIRE(rule.base_register <= REG_LR);
    }
    REQUIRE(!(shown_lengths(image_vector_evidence(image)) & ~BOTH_LENGTHS));
}

static void run_observed(Machine *machine) {
    ObserverOptions options = {.paths = {[REPORT_COVERAGE] = "fuzzed.coverage", [REPORT_PROFILE] = "fuzzed.profile"}};
    Failure failure;
    Observers *observers = observers_start(machine, &options, &failure);
    REQUIRE(observers);
    REQUIRE(observers_finish(observers, observers_run(observers, 500), &failure) ||
            strstr(failure.text, "fuzzed.coverage is not written, since"));
}

static void run_reporting(Machine *machine) {
    MachineHalt halt = {0};
    for (int part = 0; part < 8 && !halt.kind; part++) report_halt(machine, halt = machine_run(machine, 37), stdout);
}

static void relocate(Machine *machine) {
    Failure failure;
    if (!image_relocate(machine->images[0], machine->memory, &failure)) REQUIRE(failure.kind == FAILURE_NOT_LOADABLE);
}

static void debug(Machine *machine) {
    static const char *const commands[] = {"p square",
                                           "p triangle.next->bits",
                                           "p samples",
                                           "p totl",
                                           "break 25",
                                           "continue",
                                           "info locals",
                                           "step",
                                           "backtrace",
                                           "list",
                                           "finish",
                                           "reverse-step",
                                           "goto 250",
                                           "info locals",
                                           "bt full",
                                           "up",
                                           "next",
                                           "info frame",
                                           "ptype square",
                                           "whatis samples",
                                           "p sizeof(struct Shape)",
                                           "break add",
                                           "info line add"};
    Session *session = quiet_session(machine);
    for (size_t i = 0; i < COUNT_OF(commands); i++) run_command(session, commands[i]);
    session_destroy(session);
}

static void check_refusal(const Failure *failure, const char *path) {
    REQUIRE(failure->kind == FAILURE_NOT_LOADABLE && !strncmp(failure->text, path, strlen(path)));
    REQUIRE(!strchr(failure->text, '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const uses[])(Machine *machine) = {run_reporting, run_observed, debug, relocate};
    enum { LIST = COUNT_OF(uses), INSPECT, CHOICES = 8 };
    int file = memfd_create("program", 0);
    REQUIRE(write(file, data, size) == (ssize_t)size);
    DescriptorPath path = descriptor_path(file);
    unsigned use = size > EI_PAD ? data[EI_PAD] % CHOICES : 0;
    Failure failure;
    if (use >= INSPECT) {
        Image *image = image_open(path.text, IMAGE_TO_INSPECT, &failure);
        image ? check_tables(image) : check_refusal(&failure, path.text);
        image_close(image);
    } else if (use == LIST) {
        int status = disassemble_program(path.text, 0);
        REQUIRE(status == 0 || status == FAILURE_NOT_LOADABLE);
    } else {
        Machine *machine = harmless_machine(path.text, &failure);
        machine ? uses[use](machine) : check_refusal(&failure, path.text);
        machine_destroy(machine);
    }
    close(file);
    return 0;
}

// Mostly changes a few bytes of one section or table and moves nothing, since offsets hold an ELF file together.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    enum { WINDOW = 24 };
    Random random = {seed};
    Elf32_Ehdr file;
    if (size < sizeof file || random_one_in(&random, 50)) return LLVMFuzzerMutate(data, size, room);
    memcpy(&file, data, sizeof file);
    if (random_one_in(&random, 3)) data[EI_PAD] = random_bits(&random);
    Elf32_Shdr part = {.sh_size = sizeof file + file.e_phnum * sizeof(Elf32_Phdr)};
    uint32_t index = random_below(&random, file.e_shnum + 1);
    size_t header = file.e_shoff + index * sizeof part;
    if (index == file.e_shnum)
        part = (Elf32_Shdr){.sh_offset = file.e_shoff, .sh_size = file.e_shnum * sizeof part};
    else if (index && header + sizeof part <= size)
        memcpy(&part, data + header, sizeof part);
    size_t at = (part.sh_offset + random_below(&random, part.sh_size)) % size;
    size_t length = 1 + random_below(&random, size - at < WINDOW ? size - at : WINDOW);
    LLVMFuzzerMutate(data + at, length, length);
    return size;
}
