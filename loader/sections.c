#include "loader/sections.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

// In either the standard format of compression or GNU's older one.
static uint64_t inflated_size(const Image *image, const Elf32_Shdr *header) {
    Elf32_Chdr start = {0};
    if (pread(image->descriptor, &start, sizeof start, header->sh_offset) < 0) return 0;
    if (header->sh_flags & SHF_COMPRESSED) return start.ch_size;
    if (memcmp(&start, "ZLIB", 4) != 0) return 0;
    return start.ch_size ? UINT32_MAX : be32toh(start.ch_addralign); // the halves of a big-endian size
}

bool sections_check(Image *image, uint64_t file_size, Failure *failure) {
    uint64_t total = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        errno = 0;
        const Elf32_Shdr *header = elf32_getshdr(section);
        if (!header) {
            image_note_error(image);
            break;
        }
        if (header->sh_type == SHT_NOBITS || (uint64_t)header->sh_offset + header->sh_size > file_size) continue;
        size_t symbols = header->sh_size / sizeof(Elf32_Sym);
        if ((header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM) && symbols > MAX_SYMBOLS)
            return fail(failure, FAILURE_NOT_LOADABLE, "%s: it has %zu symbols, and the limit is %d: strip it",
                        image->path, symbols, MAX_SYMBOLS);
        total += header->sh_size + inflated_size(image, header);
    }
    if (total <= MAX_SECTION_GROWTH * file_size) return true;
    image->omission = OMISSION_GROWTH;
    elf_end(image->elf);
    image->elf = NULL; // which libelf takes for a file without sections
    return true;
}

const char *section_name(Image *image, Elf_Scn *section) {
    size_t names = 0;
    errno = 0;
    elf_getshdrstrndx(image->elf, &names);
    const Elf32_Shdr *header = elf32_getshdr(section);
    const char *name = header ? elf_strptr(image->elf, names, header->sh_name) : NULL;
    if (!name) image_note_error(image);
    return name ?: "";
}

const char *image_section_name(Image *image, unsigned index) {
    return section_name(image, elf_getscn(image->elf, index));
}

Elf_Data *section_data(Image *image, Elf_Scn *section) {
    errno = 0;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data) image_note_error(image);
    return data && data->d_buf && data->d_size ? data : NULL;
}

void image_note_error(Image *image) {
    if (errno == ENOMEM) image->omission = OMISSION_MEMORY;
}

bool image_next_code_section(Image *image, Section *section) {
    for (Elf_Scn *next; (next = elf_getscn(image->elf, ++section->index));) {
        const Elf32_Shdr *header = elf32_getshdr(next);
        if (!header || header->sh_type != SHT_PROGBITS || !(header->sh_flags & SHF_EXECINSTR)) continue;
        const Elf_Data *data = section_data(image, next);
        if (!data) continue;
        *section = (Section){section->index, section_name(image, next), header->sh_addr + image->bias, data->d_size,
                             data->d_buf};
        return true;
    }
    return false;
}
