#include "sim/observers/core_file.h"

#include "sim/core/os_ops.h"
#include "sim/core/user_registers.h"
#include "exec/memory/changes.h"
#include "exec/memory/mmu.h"
#include "base/array.h"

#include <elf.h>
#include <signal.h>
#include <string.h>

enum { PROCESS_ID = 1, NT_HEXSIM_VECTORS = 0x485658 };

// The kernel's elf_prstatus and elf_prpsinfo, for a 32-bit machine.
typedef struct ThreadStatus {
    int32_t signal, code, error, current_signal;
    uint32_t pending, blocked;
    int32_t id, parent, group, session;
    uint32_t times[8];
    UserRegisters registers;
    int32_t has_floats;
} ThreadStatus;

typedef struct ProcessStatus {
    uint32_t state, flags, user, user_group;
    int32_t id, parent, group, session;
    char name[16], command[80];
} ProcessStatus;

_Static_assert(sizeof(ThreadStatus) == 268 && sizeof(ProcessStatus) == 128, "the kernel's layout");

// Notes.

static void put_padded(const void *bytes, size_t size, FILE *out) {
    fwrite(bytes, 1, size, out);
    fwrite("\0\0\0", 1, -size % 4, out);
}

static void begin_note(const char *owner, uint32_t type, size_t size, FILE *out) {
    fwrite(&(Elf32_Nhdr){strlen(owner) + 1, size, type}, sizeof(Elf32_Nhdr), 1, out);
    put_padded(owner, strlen(owner) + 1, out);
}

static void put_note(uint32_t type, const void *bytes, size_t size, FILE *out) {
    begin_note("CORE", type, size, out);
    put_padded(bytes, size, out);
}

// A predicate register has a bit for each byte of a vector.
static void put_vectors(const Cpu *cpu, FILE *out) {
    enum { VECTORS = REG_Q0 - REG_V0, MASKS = REG_Z0 - REG_Q0 };
    unsigned size = cpu->vector_bytes;
    if (!size) return;
    begin_note("HEXSIM", NT_HEXSIM_VECTORS, VECTORS * size + MASKS * size / 8, out);
    for (unsigned i = 0; i < VECTORS; i++) fwrite(cpu->vector[i], 1, size, out);
    for (unsigned i = VECTORS; i < VECTORS + MASKS; i++) {
        uint8_t bits[MAX_VECTOR_BYTES / 8] = {0};
        for (unsigned at = 0; at < size; at++) bits[at / 8] |= (cpu->vector[i][at] & 1) << at % 8;
        fwrite(bits, 1, size / 8, out);
    }
}

// Threads are numbered from 1, as the remote stub has them.
static void put_thread(const Thread *thread, int signal, FILE *out) {
    ThreadStatus status = {.signal = signal, .current_signal = signal, .id = (int32_t)thread->number + 1};
    user_registers_save(&thread->cpu, &status.registers);
    put_note(NT_PRSTATUS, &status, sizeof status, out);
    put_vectors(&thread->cpu, out);
}

static void put_process(const Machine *machine, FILE *out) {
    ProcessStatus status = {.id = PROCESS_ID};
    snprintf(status.name, sizeof status.name, "%s", basename(machine->images[0]->path));
    snprintf(status.command, sizeof status.command, "%s", machine->images[0]->path);
    put_note(NT_PRPSINFO, &status, sizeof status, out);
    size_t size = 0;
    const void *vector = machine->os->auxiliary_vector ? machine->os->auxiliary_vector(machine, &size) : NULL;
    if (vector) put_note(NT_AUXV, vector, size, out);
}

// Where each program and library starts, which is how a debugger finds them.
static void put_files(const Machine *machine, FILE *out) {
    uint32_t words[2 + 3 * MAX_IMAGES] = {machine->image_count, PAGE_BYTES}, *word = words + 2;
    size_t size = 0;
    for (unsigned i = 0; i < machine->image_count; i++, word += 3) {
        const Image *image = machine->images[i];
        word[0] = image->start & -PAGE_BYTES;
        word[1] = image->last + 1;
        size += strlen(image->path) + 1;
    }
    begin_note("CORE", NT_FILE, 4 * (word - words) + size, out);
    fwrite(words, 4, word - words, out);
    for (unsigned i = 0; i < machine->image_count; i++) fprintf(out, "%s%c", machine->images[i]->path, 0);
    fwrite("\0\0\0", 1, -size % 4, out);
}

// The thread that ended the run comes first.
static bool make_notes(const Machine *machine, int signal, char **notes, size_t *size) {
    FILE *out = open_memstream(notes, size);
    if (!out) return false;
    const Thread *culprit = machine_thread(machine);
    put_thread(culprit, signal ?: SIGSTOP, out);
    put_process(machine, out);
    put_files(machine, out);
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (machine->threads[i] != culprit) put_thread(machine->threads[i], 0, out);
    bool whole = !ferror(out);
    return fclose(out) == 0 && whole && *notes;
}

// Memory, as the last thread saw it. All the segments that were never touched share one blank part of the file.

enum { BLANK_BYTES = CHUNK_BYTES, MAX_SEGMENT_BYTES = 1 << 30 };

typedef struct Segments {
    Elf32_Phdr *list; // p_offset is 1 for one that has bytes of its own, until the file is laid out
    size_t count, room;
} Segments;

static bool add_page(Segments *segments, Elf32_Phdr page) {
    Elf32_Phdr *last = segments->count ? &segments->list[segments->count - 1] : NULL;
    if (last && last->p_vaddr + last->p_memsz == page.p_vaddr && last->p_flags == page.p_flags &&
        last->p_offset == page.p_offset && last->p_memsz < (page.p_offset ? MAX_SEGMENT_BYTES : BLANK_BYTES)) {
        last->p_filesz = last->p_memsz += PAGE_BYTES;
        return true;
    }
    if (!ARRAY_RESERVE(segments->list, segments->count + 1, &segments->room)) return false;
    segments->list[segments->count++] = page;
    return true;
}

// Bare metal has all 4 GB, of which only the part in use is of interest.
static bool find_segments(const Machine *machine, Segments *segments) {
    const Cpu *cpu = &machine_thread(machine)->cpu;
    for (uint64_t address = 0; address < ADDRESS_SPACE; address += PAGE_BYTES) {
        uint32_t physical = mmu_locate(cpu, address);
        if (!memory_is_mapped(cpu->memory, physical)) continue;
        unsigned access = memory_permissions(cpu->memory, physical);
        bool is_used =
            memory_chunk_used(cpu->memory, physical / CHUNK_BYTES) || memory_is_shared(cpu->memory, physical);
        if (!is_used && (cpu->system || !access)) continue;
        uint32_t flags = (access & ACCESS_READ ? PF_R : 0) | (access & ACCESS_WRITE ? PF_W : 0) |
                         (access & ACCESS_EXECUTE ? PF_X : 0);
        if (!add_page(segments, (Elf32_Phdr){PT_LOAD, is_used, address, 0, PAGE_BYTES, PAGE_BYTES, flags, PAGE_BYTES}))
            return false;
    }
    return true;
}

// Gives the size of the file.
static uint64_t lay_out(Segments *segments, uint32_t blank_offset) {
    uint64_t end = blank_offset + BLANK_BYTES;
    for (size_t i = 0; i < segments->count; i++) {
        Elf32_Phdr *segment = &segments->list[i];
        bool has_bytes = segment->p_offset;
        segment->p_offset = has_bytes ? end : blank_offset;
        if (has_bytes) end += segment->p_filesz;
    }
    return end;
}

// A page of a shared file that has shrunk reads as zeros.
static void put_segment(const Cpu *cpu, const Elf32_Phdr *segment, FILE *out) {
    for (uint32_t done = 0; done < segment->p_filesz; done += PAGE_BYTES) {
        uint8_t page[PAGE_BYTES] = {0};
        mmu_peek(cpu, segment->p_vaddr + done, page, sizeof page);
        fwrite(page, 1, sizeof page, out);
    }
}

static bool put_file(Machine *machine, const char *notes, size_t notes_size, Segments *segments, FILE *out) {
    size_t notes_offset = sizeof(Elf32_Ehdr) + (1 + segments->count) * sizeof(Elf32_Phdr);
    size_t notes_end = notes_offset + notes_size, blank_offset = notes_end + -notes_end % PAGE_BYTES;
    if (1 + segments->count >= PN_XNUM || lay_out(segments, blank_offset) > UINT32_MAX) return false;
    Elf32_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_CORE,
                         .e_machine = EM_QDSP6,
                         .e_version = EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof(Elf32_Phdr),
                         .e_phnum = 1 + segments->count};
    fwrite(&header, sizeof header, 1, out);
    fwrite(&(Elf32_Phdr){PT_NOTE, notes_offset, .p_filesz = notes_size, .p_align = 4}, sizeof(Elf32_Phdr), 1, out);
    if (segments->count) fwrite(segments->list, sizeof(Elf32_Phdr), segments->count, out);
    fwrite(notes, 1, notes_size, out);
    for (size_t at = notes_end; at < blank_offset + BLANK_BYTES; at++) fputc_unlocked(0, out);
    for (size_t i = 0; i < segments->count; i++)
        if (segments->list[i].p_offset != blank_offset)
            put_segment(&machine_thread(machine)->cpu, &segments->list[i], out);
    return true;
}

bool core_file_write(Machine *machine, int signal, FILE *out, Failure *failure) {
    char *notes = NULL;
    size_t notes_size;
    Segments segments = {0};
    const char *problem = !make_notes(machine, signal, &notes, &notes_size) || !find_segments(machine, &segments)
                              ? "out of memory"
                          : !put_file(machine, notes, notes_size, &segments, out)
                              ? "a 32-bit ELF file cannot hold all of the program's memory"
                              : NULL;
    free(notes);
    free(segments.list);
    return !problem || fail(failure, FAILURE_SIMULATOR, "cannot write the core: %s", problem);
}
