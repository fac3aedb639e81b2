#include "loader/vector_evidence.h"

#include "loader/sections.h"
#include "loader/vector_frames.h"
#include "loader/vector_types.h"
#include "exec/memory/memory.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_VECTOR_LENGTH = 1, TAG_HVX_ARCH = 5 };

static VectorLengths lengths_in_notes(Elf_Data *data) {
    static const char owner[] = "hexsim";
    VectorLengths lengths = 0;
    GElf_Nhdr note;
    for (size_t at = 0, name, value; data && (at = gelf_getnote(data, at, &note, &name, &value));) {
        const char *bytes = data->d_buf;
        if (note.n_namesz != sizeof owner || memcmp(bytes + name, owner, sizeof owner) != 0) continue;
        if (note.n_type != NOTE_VECTOR_LENGTH) continue;
        uint32_t length = 0;
        if (note.n_descsz == sizeof length) memcpy(&length, bytes + value, sizeof length);
        lengths |= length == 64 || length == 128 ? length : BOTH_LENGTHS;
    }
    return lengths;
}

// For a file that has lost its section headers.
static VectorLengths lengths_in_note_segments(Image *image) {
    VectorLengths lengths = 0;
    const Elf32_Phdr *headers = elf32_getphdr(image->elf);
    for (unsigned i = 0; headers && i < image->header_count; i++) {
        if (headers[i].p_type != PT_NOTE) continue;
        errno = 0;
        Elf_Data *data = elf_getdata_rawchunk(image->elf, headers[i].p_offset, headers[i].p_filesz, ELF_T_NHDR);
        if (!data) image_note_error(image);
        lengths |= lengths_in_notes(data);
    }
    return lengths;
}

// The oldest version of HVX that any object was built for, or 0. Some linkers merge the objects' attributes, and others
// only put them end to end.
static unsigned oldest_hvx(const Elf_Data *data) {
    static const char start[] = "hexagon\0\1"; // the vendor and Tag_File; then a size, and a tag and a value each
    const uint8_t *at = data->d_buf, *end = at + data->d_size;
    unsigned oldest = 0;
    while ((at = memmem(at, end - at, start, sizeof start - 1)) && end - at > (ptrdiff_t)sizeof start + 3) {
        const uint8_t *file = at + sizeof "hexagon";
        size_t size = file[1] | file[2] << 8;
        for (at = file + 5; end - at >= 2 && (size_t)(at + 2 - file) <= size && (at[0] | at[1]) < 0x80; at += 2)
            if (at[0] == TAG_HVX_ARCH && (!oldest || at[1] < oldest)) oldest = at[1];
    }
    return oldest;
}

static VectorLengths lengths_in_code(Image *image, const VolatileVectors *variables) {
    VectorLengths lengths = 0;
    for (const Segment *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
        if (!(segment->permissions & ACCESS_EXECUTE) || segment->address % 4) continue;
        uint32_t *code = malloc(segment->file_size + 1ULL), words = segment->file_size / 4;
        Failure ignored; // it was loaded, so the file has changed since
        if (!code)
            image->omission = OMISSION_MEMORY;
        else if (image_read_segment(image, segment, code, &ignored))
            lengths |= lengths_in_frames(code, words) | lengths_in_stores(code, words, variables);
        free(code);
    }
    return lengths;
}

// A core whose default is 64 is as often given code for 128.
static VectorLengths length_of_core(const Core *core) { return core->default_vector_bytes == 128 ? 128 : 0; }

static VectorEvidence gather(Image *image) {
    VectorEvidence evidence = {.core = length_of_core(core_nearest(image->arch))};
    if (!elf_nextscn(image->elf, NULL)) evidence.notes = lengths_in_note_segments(image);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        const char *name = section_name(image, section);
        const Elf_Data *data;
        if (header && header->sh_type == SHT_NOTE) {
            evidence.notes |= lengths_in_notes(section_data(image, section));
        } else if (!strcmp(name, ".GCC.command.line") && (data = section_data(image, section))) {
            evidence.debug_info |= lengths_in_commands(data->d_buf, data->d_size);
        } else if (!strcmp(name, ".hexagon.attributes") && (data = section_data(image, section))) {
            unsigned version = oldest_hvx(data); // the header is the latest object's, which need not use HVX
            evidence.names_hvx = version;
            evidence.core = length_of_core(core_nearest(version / 10 * 16 + version % 10));
        }
    }
    VolatileVectors variables = {0};
    evidence.debug_info |= lengths_in_debug_info(image, &variables);
    evidence.code = lengths_in_code(image, &variables);
    return evidence;
}

bool image_names_vectors(Image *image) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        const Elf_Data *data;
        if (header && header->sh_type == SHT_NOTE && lengths_in_notes(section_data(image, section))) return true;
        if (!strcmp(section_name(image, section), ".hexagon.attributes") && (data = section_data(image, section)) &&
            oldest_hvx(data))
            return true;
    }
    return false;
}

VectorEvidence image_vector_evidence(Image *image) {
    if (!image->vector_evidence && (image->vector_evidence = malloc(sizeof(VectorEvidence))))
        *image->vector_evidence = gather(image);
    if (image->vector_evidence) return *image->vector_evidence;
    image->omission = OMISSION_MEMORY;
    return (VectorEvidence){0};
}
