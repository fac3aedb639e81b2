#include "loader/open.h"

#include "loader/debug_info.h"
#include "loader/debug_link.h"
#include "loader/frames.h"
#include "loader/lines.h"
#include "loader/sections.h"
#include "loader/symbols.h"
#include "exec/memory/memory.h"
#include "base/record_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(const Image *image, Failure *failure, const char *why) {
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: %s", image->path, why);
}

static bool out_of_memory(const char *path, Failure *failure) {
    return fail(failure, FAILURE_SIMULATOR, "%s: out of memory", path);
}

// After libelf has refused something.
static bool refuse_part(const Image *image, Failure *failure, const char *why) {
    return errno == ENOMEM ? out_of_memory(image->path, failure) : refuse(image, failure, why);
}

static bool truncated(const Image *image, Failure *failure, const char *part, uint64_t needed, uint64_t size) {
    return fail(failure, FAILURE_NOT_LOADABLE, "%s: truncated: it has %llu bytes, but needs %llu for its %s",
                image->path, (unsigned long long)size, (unsigned long long)needed, part);
}

static const char *machine_name(unsigned machine) {
    switch (machine) {
    case EM_386: return "x86";
    case EM_X86_64: return "x86-64";
    case EM_ARM: return "Arm";
    case EM_AARCH64: return "AArch64";
    case EM_RISCV: return "RISC-V";
    default: return "another machine";
    }
}

// libelf has one message for all of these, so the first bytes are looked at here.
static bool check_identity(const Image *image, uint64_t file_size, Failure *failure) {
    Elf32_Ehdr header = {0};
    if (pread(image->descriptor, &header, sizeof header, 0) < 0) return refuse(image, failure, strerror(errno));
    if (file_size == 0) return refuse(image, failure, "the file is empty");
    if (!memcmp(header.e_ident, "!<arch>\n", 8)) return refuse(image, failure, "a library archive, not a program");
    if (!memcmp(header.e_ident, "#!", 2)) return refuse(image, failure, "a script, not an ELF file");
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return refuse(image, failure, "not an ELF file");
    if (file_size < sizeof header) return truncated(image, failure, "ELF header", sizeof header, file_size);
    bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    unsigned machine = big_endian ? __builtin_bswap16(header.e_machine) : header.e_machine;
    if (machine != EM_QDSP6)
        return fail(failure, FAILURE_NOT_LOADABLE, "%s: built for %s (ELF machine %u), not for Hexagon", image->path,
                    machine_name(machine), machine);
    if (big_endian || header.e_ident[EI_CLASS] != ELFCLASS32)
        return refuse(image, failure, "damaged: a Hexagon file is 32-bit and little-endian, and this one is not");
    if (header.e_phnum > MAX_PROGRAM_HEADERS)
        return fail(failure, FAILURE_NOT_LOADABLE, "%s: it has %u program headers, and the limit of segments is %d",
                    image->path, header.e_phnum, MAX_PROGRAM_HEADERS);
    uint64_t end = header.e_phoff + (uint64_t)header.e_phnum * sizeof(Elf32_Phdr);
    return end <= file_size || truncated(image, failure, "program headers", end, file_size);
}

static bool add_segment(Image *image, const Elf32_Phdr *header, uint32_t headers_offset, Failure *failure) {
    if (header->p_filesz > header->p_memsz)
        return refuse(image, failure, "damaged: a segment is larger in the file than in memory");
    if (header->p_memsz == 0) return true;
    uint32_t last = header->p_vaddr + (header->p_memsz - 1);
    if (last < header->p_vaddr) return refuse(image, failure, "damaged: a segment runs past the end of memory");
    if (image->segment_count == 0 || header->p_vaddr < image->start) image->start = header->p_vaddr;
    if (last > image->last) image->last = last;
    if (headers_offset - header->p_offset < header->p_filesz)
        image->header_address = header->p_vaddr + (headers_offset - header->p_offset);
    image->segments[image->segment_count++] = (Segment){
        .address = header->p_vaddr,
        .physical_address = header->p_paddr,
        .size = header->p_memsz,
        .file_offset = header->p_offset,
        .file_size = header->p_filesz,
        .permissions = (header->p_flags & PF_R ? ACCESS_READ : 0) | (header->p_flags & PF_W ? ACCESS_WRITE : 0) |
                       (header->p_flags & PF_X ? ACCESS_EXECUTE : 0),
    };
    return true;
}

static bool read_interpreter(Image *image, const Elf32_Phdr *header, Failure *failure) {
    if (header->p_filesz == 0 || header->p_filesz > PATH_MAX || image->interpreter)
        return refuse(image, failure, "damaged: it does not name one dynamic loader");
    if (!(image->interpreter = calloc(header->p_filesz + 1, 1))) return out_of_memory(image->path, failure);
    Segment name = {.file_offset = header->p_offset, .file_size = header->p_filesz};
    return image_read_segment(image, &name, image->interpreter, failure);
}

static bool read_segments(Image *image, const Elf32_Ehdr *file, uint64_t file_size, Failure *failure) {
    size_t count = 0;
    const Elf32_Phdr *headers = elf32_getphdr(image->elf);
    if (!headers || elf_getphdrnum(image->elf, &count) != 0)
        return refuse_part(image, failure, "it has no segment to load");
    image->header_count = count;
    image->segments = calloc(count + 1, sizeof *image->segments);
    if (!image->segments) return out_of_memory(image->path, failure);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const Elf32_Phdr *header = &headers[i];
        if (header->p_type == PT_GNU_STACK) image->executes_stack = header->p_flags & PF_X;
        if (header->p_type != PT_LOAD && header->p_type != PT_INTERP && header->p_type != PT_DYNAMIC) continue;
        uint64_t end = (uint64_t)header->p_offset + header->p_filesz;
        if (header->p_filesz && end > file_size) return truncated(image, failure, "segments", end, file_size);
        if (header->p_type == PT_DYNAMIC)
            image->dynamic =
                (Segment){.address = header->p_vaddr, .file_offset = header->p_offset, .file_size = header->p_filesz};
        if (header->p_type == PT_INTERP && !read_interpreter(image, header, failure)) return false;
        if (header->p_type == PT_LOAD && !add_segment(image, header, file->e_phoff, failure)) return false;
        if (header->p_type == PT_LOAD && (total += header->p_memsz) > 1ULL << 32)
            return refuse(image, failure, "damaged: its segments add up to more than the limit of 4 GB");
    }
    return image->segment_count > 0 || refuse(image, failure, "it has no segment to load");
}

static bool take_as_bytes(Image *image, uint64_t file_size, Failure *failure) {
    if (file_size == 0) return refuse(image, failure, "the file is empty");
    if (file_size > UINT32_MAX) return refuse(image, failure, "it is larger than the 4 GB of memory");
    if (!(image->segments = malloc(sizeof *image->segments))) return out_of_memory(image->path, failure);
    return add_segment(image, &(Elf32_Phdr){.p_filesz = file_size, .p_memsz = file_size}, 0, failure);
}

static bool read_headers(Image *image, ImageUse use, Failure *failure) {
    struct stat status;
    if (fstat(image->descriptor, &status) != 0) return refuse(image, failure, strerror(errno));
    if (S_ISDIR(status.st_mode)) return refuse(image, failure, "a directory, not a program");
    if (!S_ISREG(status.st_mode)) return refuse(image, failure, "not a regular file");
    if (use == IMAGE_AS_BYTES) return take_as_bytes(image, status.st_size, failure);
    if (!check_identity(image, status.st_size, failure)) return false;

    // The file is read, not mapped, so that it may shrink while we run.
    elf_version(EV_CURRENT);
    errno = 0;
    image->elf = elf_begin(image->descriptor, ELF_C_READ, NULL);
    const Elf32_Ehdr *header = elf32_getehdr(image->elf);
    if (!header) return refuse_part(image, failure, "damaged: its ELF header is not valid");
    image->arch = core_nearest(header->e_flags & 0x3ff)->arch;
    image->entry = header->e_entry;
    image->relocatable = header->e_type == ET_DYN;
    if (header->e_type == ET_REL && use == IMAGE_TO_INSPECT) return sections_check(image, status.st_size, failure);
    if (header->e_type == ET_REL) return refuse(image, failure, "an object file, not a program: link it first");
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return refuse(image, failure, header->e_type == ET_CORE ? "a core dump, not a program" : "not a program");
    return read_segments(image, header, status.st_size, failure) && sections_check(image, status.st_size, failure);
}

Image *image_adopt(int descriptor, const char *path, ImageUse use, Failure *failure) {
    Image *image = calloc(1, sizeof *image);
    if (!image) {
        close_unless_locked(descriptor);
        out_of_memory(path, failure);
        return NULL;
    }
    image->descriptor = descriptor;
    image->path = strdup(path);
    if (image->path ? read_headers(image, use, failure) : out_of_memory(path, failure)) return image;
    image_close(image);
    return NULL;
}

Image *image_open(const char *path, ImageUse use, Failure *failure) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not make us wait
    if (descriptor >= 0) return image_adopt(descriptor, path, use, failure);
    bool missing = errno == ENOENT || errno == ENOTDIR;
    fail(failure, missing ? FAILURE_NOT_FOUND : FAILURE_NOT_LOADABLE, "%s: %s", path, strerror(errno));
    return NULL;
}

void image_close(Image *image) {
    if (!image) return;
    frames_release(image);
    lines_release(image);
    debug_info_release(image);
    symbols_release(image);
    debug_link_release(image);
    elf_end(image->elf);
    close_unless_locked(image->descriptor);
    free(image->vector_evidence);
    free(image->segments);
    free(image->interpreter);
    free(image->path);
    free(image);
}
