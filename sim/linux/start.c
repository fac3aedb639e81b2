// What a program finds when it starts: its segments, its dynamic loader and its stack.
#include "sim/linux/start.h"

#include "sim/linux/address_space.h"
#include "sim/linux/options.h"
#include "sim/linux/stack.h"
#include "sim/core/vector_length.h"
#include "loader/dynamic.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    RELOCATABLE_BASE = 0x08000000, // QEMU's, for which the sanitizers lay out their memory
    INITIAL_USR = 0x56000,         // prefetching is on
    RANDOM_BYTES = 16,
};

bool open_interpreter(Machine *machine, const Image *program, Image **interpreter, Failure *failure) {
    *interpreter = NULL;
    if (!program->interpreter) return true;
    Failure cause;
    *interpreter = host_open_image(machine->host, AT_FDCWD, program->interpreter, &cause);
    if (*interpreter) return true;
    int error = errno;
    const char *sysroot = host_sysroot(machine->host);
    if (error != ENOENT)
        fail(failure, cause.kind, "%s: cannot use its dynamic loader %s", program->path, cause.text);
    else if (host_is_sandboxed(machine->host) && !sysroot)
        fail(failure, cause.kind,
             "%s: its dynamic loader %s is not in the sandbox; name the folder that holds it with --sysroot",
             program->path, program->interpreter);
    else if (sysroot)
        fail(failure, cause.kind, "%s: its dynamic loader %s is not in the sysroot %s", program->path,
             program->interpreter, sysroot);
    else
        fail(failure, cause.kind, "%s: needs the dynamic loader %s; name the folder that holds it with --sysroot",
             program->path, program->interpreter);
    errno = error;
    return false;
}

static uint64_t image_bytes(const Image *image) { return page_ceiling(image->last + 1ull) - page_floor(image->start); }

static bool load_segment(Machine *machine, const Image *image, const Segment *segment, Failure *failure) {
    // Segments that were laid out for smaller pages may share one, which then allows what either does.
    Memory *memory = machine->memory;
    uint32_t first = page_floor(segment->address);
    uint64_t end = page_ceiling((uint64_t)segment->address + segment->size);
    uint32_t last = end - LINUX_PAGE;
    unsigned first_had = memory_permissions(memory, first), last_had = memory_permissions(memory, last);
    for (uint64_t page = first; page < end; page += LINUX_PAGE) {
        if (memory_is_mapped(memory, page))
            memory_protect(memory, page, LINUX_PAGE, ACCESS_READ | ACCESS_WRITE);
        else
            memory_map(memory, page, LINUX_PAGE, ACCESS_READ | ACCESS_WRITE);
        if (page < segment->address + (uint64_t)segment->file_size)
            process_of(machine)->pages[page >> LINUX_PAGE_BITS] = PAGE_OF_FILE;
    }
    if (segment->file_size) {
        void *to = memory_span(memory, segment->address, segment->file_size, ACCESS_WRITE);
        if (!to) return machine_refuse_segments(machine, image, failure);
        if (!image_read_segment(image, segment, to, failure)) return false;
    }
    unsigned permissions = segment->permissions ? segment->permissions | ACCESS_READ : 0;
    memory_protect(memory, first, end - first, permissions);
    memory_protect(memory, last, LINUX_PAGE, permissions | last_had);
    memory_protect(memory, first, LINUX_PAGE, permissions | first_had);
    return true;
}

static bool load_image(Machine *machine, Image *image, uint32_t base, Failure *failure) {
    if (!image->relocatable) base = page_floor(image->start);
    if ((image->relocatable && !base) || !range_is_free(machine, base, image_bytes(image)))
        return fail(failure, FAILURE_NOT_LOADABLE, "%s: its segments do not fit in the address space", image->path);
    image_move(image, base - page_floor(image->start));
    for (unsigned i = 0; i < image->segment_count; i++)
        if (!load_segment(machine, image, &image->segments[i], failure)) return false;
    return true;
}

// Gives the number of strings, and adds their size to *bytes.
static size_t measure(char *const *strings, uint64_t *bytes) {
    size_t count = 0;
    for (; strings[count]; count++) *bytes += strlen(strings[count]) + 1;
    return count;
}

typedef struct StackWriter {
    uint32_t *word;
    char *text;
    uint32_t text_address;
} StackWriter;

static uint32_t put_text(StackWriter *writer, const char *text) {
    size_t size = strlen(text) + 1;
    writer->text = mempcpy(writer->text, text, size);
    writer->text_address += size;
    return writer->text_address - size;
}

static void put_list(StackWriter *writer, char *const *strings) {
    for (; *strings; strings++) *writer->word++ = put_text(writer, *strings);
    *writer->word++ = 0;
}

static uint32_t ask(Machine *machine, long call) { return host_call(machine->host, call, arg_number(0)); }

// The bits are those of musl's bits/hwcap.h. The cores are numbered in order.
static uint32_t capabilities(Machine *machine) {
    enum { CORE_V60 = 6, HAS_HVX = 1 << 7, HAS_CABAC = 1 << 8, HAS_LONG_VECTORS = 1 << 9 };
    const Core *core = core_nearest(machine_arch(machine));
    return (CORE_V60 + (uint32_t)(core - cores)) | HAS_HVX | HAS_CABAC |
           (vector_length_announced(machine) == 128 ? HAS_LONG_VECTORS : 0);
}

// Gives the stack pointer, or 0 on failure.
static uint32_t fill_stack(Machine *machine, uint32_t top, const Image *interpreter, char *const *arguments,
                           char *const *environment, Failure *failure) {
    Process *process = process_of(machine);
    const Image *program = machine->images[0];
    uint64_t text_bytes = strlen(program->path) + 1;
    uint32_t path_address = top - text_bytes;
    size_t argument_count = measure(arguments, &text_bytes), variable_count = measure(environment, &text_bytes);
    uint32_t random_address = top - text_bytes - RANDOM_BYTES;
    const uint32_t auxiliary[][2] = {
        {AT_PHDR, program->header_address},
        {AT_PHENT, sizeof(Elf32_Phdr)},
        {AT_PHNUM, program->header_count},
        {AT_PAGESZ, LINUX_PAGE},
        {AT_BASE, interpreter ? interpreter->bias : 0},
        {AT_FLAGS, 0},
        {AT_ENTRY, program->entry},
        {AT_UID, ask(machine, SYS_getuid)},
        {AT_EUID, ask(machine, SYS_geteuid)},
        {AT_GID, ask(machine, SYS_getgid)},
        {AT_EGID, ask(machine, SYS_getegid)},
        {AT_HWCAP, capabilities(machine)},
        {AT_CLKTCK, CLOCK_TICKS},
        {AT_RANDOM, random_address},
        {AT_SECURE, 0},
        {AT_EXECFN, path_address},
        {AT_NULL, 0},
    };
    uint64_t bytes = text_bytes + RANDOM_BYTES + sizeof auxiliary + 4 * (argument_count + variable_count + 3);
    bytes = (bytes + 15) & -16ull;
    if (bytes > process->stack_bytes)
        return fail(failure, FAILURE_SIMULATOR, "the arguments and environment do not fit on the stack");
    char *bottom = memory_span(machine->memory, top - bytes, bytes, ACCESS_WRITE);
    if (!bottom) return machine_refuse_segments(machine, program, failure);

    StackWriter writer = {(uint32_t *)bottom, bottom + bytes - text_bytes, top - text_bytes};
    machine_random(machine, writer.text - RANDOM_BYTES, RANDOM_BYTES);
    *writer.word++ = argument_count;
    process->arguments = writer.text_address;
    put_list(&writer, arguments);
    process->environment = writer.text_address;
    put_list(&writer, environment);
    process->environment_end = put_text(&writer, program->path);
    _Static_assert(sizeof auxiliary == sizeof process->auxiliary, "the process keeps a copy");
    memcpy(writer.word, auxiliary, sizeof auxiliary);
    memcpy(process->auxiliary, auxiliary, sizeof auxiliary);
    return process->first_stack_pointer = top - bytes;
}

static void reset_thread(const Machine *machine, Thread *thread, uint32_t entry, uint32_t stack) {
    const CoreOptions *options = &machine->options;
    const Image *program = machine->images[0];
    Cpu *cpu = &thread->cpu;
    cpu_init(cpu, machine->memory, machine_arch(machine), machine->state.vector_bytes ?: MAX_VECTOR_BYTES);
    cpu->allow_misaligned = options->allow_misaligned;
    cpu->has_qemu_registers = linux_options(machine)->qemu_registers;
    cpu->hvx_enabled = machine->state.vector_bytes;
    cpu->reg[REG_PC] = entry;
    cpu->reg[REG_SP] = stack;
    cpu_write(cpu, REG_USR, INITIAL_USR);
    snprintf(task_of(thread)->name, sizeof task_of(thread)->name, "%s", basename(program->path));
}

bool start_program(Machine *machine, Thread *thread, Image *interpreter, char *const *arguments,
                   char *const *environment, Failure *failure) {
    Process *process = process_of(machine);
    Image *program = machine->images[0];
    if (interpreter) machine_add_image(machine, interpreter);
    if (!load_image(machine, program, RELOCATABLE_BASE, failure)) return false;
    bool is_for_calls = machine->options.embedded && !machine->state.counters.packets; // and not for execve
    if (!is_for_calls && !image_check_is_program(program, failure)) return false;
    process->break_start = process->break_end = page_ceiling(program->last + 1ull);
    uint32_t top = stack_map(machine);
    if (!top) return fail(failure, FAILURE_NOT_LOADABLE, "%s: no room is left for the stack", program->path);
    if (!memory_poke(machine->memory, top, signal_return_code, sizeof signal_return_code))
        return machine_refuse_segments(machine, program, failure);
    if (interpreter && !load_image(machine, interpreter, find_free_range(machine, image_bytes(interpreter)), failure))
        return false;
    uint32_t stack = fill_stack(machine, top, interpreter, arguments, environment, failure);
    if (!stack) return false;
    reset_thread(machine, thread, (interpreter ?: program)->entry, stack);
    return true;
}
