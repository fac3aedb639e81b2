#include "loader/debug_info.h"

#include "loader/debug_link.h"
#include "loader/sections.h"

#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { PADDING = 64, COMPRESSED_WITH_ZSTD = 2 };

typedef struct Copy {
    struct Copy *next;
    uint8_t bytes[];
} Copy;

typedef struct DebugInfo {
    Dwarf *dwarf;
    Copy *copies;
    size_t bytes;
} DebugInfo;

static void inflate_section(Image *image, Elf_Scn *section, const char *name) {
    errno = 0;
    const Elf32_Chdr *header = elf32_getchdr(section);
    bool has_zstd = header && header->ch_type == COMPRESSED_WITH_ZSTD;
    int result = header ? elf_compress(section, 0, 0) : strstr(name, ".zdebug") ? elf_compress_gnu(section, 0, 0) : 0;
    if (result >= 0) return;
    if (has_zstd && !image->omission) image->omission = OMISSION_ZSTD;
    image_note_error(image);
}

// In a damaged section, libdw reads strings and numbers past the end. So it gets a copy that is followed by zeros.
static void prepare_section(Image *image, Elf_Scn *section, const char *name) {
    inflate_section(image, section, name);
    Elf_Data *data = section_data(image, section);
    if (!data) return;
    // It would open any file that the link names, and inflate a second time.
    if (strstr(name, "debugaltlink") || (data->d_size >= 4 && !memcmp(data->d_buf, "ZLIB", 4))) data->d_size = 0;
    DebugInfo *info = image->debug_info;
    Copy *copy = calloc(1, sizeof *copy + data->d_size + PADDING);
    if (!copy) {
        image->omission = OMISSION_MEMORY;
        return;
    }
    copy->next = info->copies;
    info->copies = copy;
    info->bytes += data->d_size;
    data->d_buf = memcpy(copy->bytes, data->d_buf, data->d_size);
}

Dwarf *image_dwarf(Image *image) {
    if (image->debug_info) return image->debug_info->dwarf;
    if (!(image->debug_info = calloc(1, sizeof(DebugInfo)))) image->omission = OMISSION_MEMORY;
    Image *file = image_debug_file(image);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && image->omission != OMISSION_MEMORY;) {
        const char *name = section_name(file, section);
        if (strstr(name, "debug")) prepare_section(image, section, name);
    }
    image->omission = image->omission ?: file->omission;
    if (image->omission || !image->debug_info) return NULL;
    errno = 0;
    image->debug_info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!image->debug_info->dwarf) image_note_error(image);
    return image->debug_info->dwarf;
}

// libdw gives its handler no argument.
static _Thread_local jmp_buf *escape;

__attribute__((noreturn)) static void abandon(void) { longjmp(*escape, 1); }

void image_abandon_dwarf(void) {
    if (escape) abandon();
}

void image_read_dwarf(Image *image, DwarfReader *read, void *context) {
    if (!image_dwarf(image)) return;
    const DebugInfo *info = image->debug_info;
    jmp_buf here;
    escape = &here;
    Dwarf_OOM previous = dwarf_new_oom_handler(info->dwarf, abandon);
    if (setjmp(here))
        image->omission = OMISSION_MEMORY;
    else
        read(image, info->dwarf, info->bytes, context);
    dwarf_new_oom_handler(info->dwarf, previous);
    escape = NULL;
}

void debug_info_release(Image *image) {
    if (!image->debug_info) return;
    dwarf_end(image->debug_info->dwarf);
    for (Copy *copy = image->debug_info->copies, *next; copy; copy = next) {
        next = copy->next;
        free(copy);
    }
    free(image->debug_info);
}
