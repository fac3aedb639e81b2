#include "loader/debug_link.h"

#include "loader/sections.h"
#include "base/record_locks.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static bool has_dwarf(Image *image) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (strstr(section_name(image, section), "debug_info")) return true;
    return false;
}

// A name that leads to another folder is not followed.
static const char *linked_name(Image *image, GElf_Word *checksum) {
    const char *name = image->elf && !has_dwarf(image) ? dwelf_elf_gnu_debuglink(image->elf, checksum) : NULL;
    return name && !strchr(name, '/') ? name : NULL;
}

static uint32_t checksum_of(int descriptor) {
    uint8_t bytes[1 << 14];
    uint32_t sum = 0;
    for (ssize_t count, at = 0; (count = pread(descriptor, bytes, sizeof bytes, at)) > 0; at += count)
        sum = crc32(sum, bytes, count);
    return sum;
}

static void close_file(Image *file) {
    elf_end(file->elf);
    close_unless_locked(file->descriptor);
    free(file);
}

// Sets *differs for a Hexagon file that is not the one meant.
static Image *open_file(Image *image, const char *path, uint32_t checksum, bool *differs) {
    struct stat status, own;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || fstat(image->descriptor, &own) != 0 ||
        (status.st_dev == own.st_dev && status.st_ino == own.st_ino))
        return NULL;
    errno = 0;
    Image *file = calloc(1, sizeof *file);
    if (file && (file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) >= 0) {
        file->path = image->path;
        file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
        const Elf32_Ehdr *header = elf32_getehdr(file->elf);
        bool is_hexagon = header && header->e_machine == EM_QDSP6;
        if (!header) image_note_error(image);
        bool is_meant = is_hexagon && checksum_of(file->descriptor) == checksum;
        *differs |= is_hexagon && !is_meant;
        if (is_meant && !sections_check(file, status.st_size, &(Failure){0})) file->omission = OMISSION_GROWTH;
        if (is_meant && !file->omission) return file;
        image->omission = image->omission ?: file->omission;
        close_file(file);
        return NULL;
    }
    image_note_error(image);
    free(file);
    return NULL;
}

// In GDB's three places.
static Image *find_file(Image *image) {
    static const char *const places[][2] = {{"", ""}, {"", "/.debug"}, {"/usr/lib/debug", ""}};
    GElf_Word checksum;
    char folder[PATH_MAX], path[2 * PATH_MAX];
    const char *name = linked_name(image, &checksum);
    if (!name || !image_host_path(image, folder)) return NULL;
    *strrchr(folder, '/') = '\0';
    bool differs = false;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(path, sizeof path, "%s%s%s/%s", places[i][0], folder, places[i][1], name);
        Image *file = open_file(image, path, checksum, &differs);
        if (file) return file;
    }
    if (differs && !image->omission) image->omission = OMISSION_STALE_DEBUG_FILE;
    return NULL;
}

Image *image_debug_file(Image *image) {
    if (!image->debug_file) image->debug_file = find_file(image) ?: image;
    return image->debug_file;
}

void image_use_debug_file(Image *image, const char *path) {
    GElf_Word checksum;
    if (linked_name(image, &checksum)) image->debug_file = open_file(image, path, checksum, &(bool){false});
}

const char *image_missing_debug_file(Image *image) {
    return image_debug_file(image) == image ? linked_name(image, &(GElf_Word){0}) : NULL;
}

void debug_link_release(Image *image) {
    if (image->debug_file && image->debug_file != image) close_file(image->debug_file);
}
