#include "sim/host/mapped_files.h"

#include "sim/host/host_path.h"
#include "sim/host/sandbox.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

static const char *name_from(int root, const char *name) {
    char folder[PATH_MAX];
    const char *rest = root >= 0 && descriptor_name(root, folder) ? after(name, folder[1] ? folder : "") : NULL;
    return rest && *rest == '/' ? rest : NULL;
}

// The line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH".
static bool read_line(const Host *host, char *line, uintptr_t page, MappedFile *found) {
    uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
    if (page < start || page >= end) return false;
    found->size = end - page;
    found->offset = strtoull(line + strlen(" rwxp"), &line, 16) + (page - start);
    unsigned major = strtoul(line, &line, 16);
    found->device = makedev(major, strtoul(line + 1, &line, 16));
    found->inode = strtoull(line, &line, 10);
    const char *name = line + strspn(line, " ");
    if (host->sandbox) name = name_from(host->sandbox->root, name) ?: name_from(host->sandbox->sysroot, name) ?: "";
    snprintf(found->path, sizeof found->path, "%.*s", (int)strcspn(name, "\n"), name);
    return true;
}

// The host keeps a mapping of each such file, so its own list knows.
int mapped_file_find(const Host *host, uint32_t address, const char *shared_page, MappedFile *found) {
    char *const *views = host->views.pages ? host->views.pages + address / VIEW_PAGE : NULL;
    const char *page = shared_page ?: views ? *views : NULL;
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return -errno;
    bool known = false;
    for (char line[2 * PATH_MAX]; !known && fgets(line, sizeof line, maps);)
        known = read_line(host, line, (uintptr_t)page, found);
    fclose(maps);
    if (!known) return -ENOENT;
    if (shared_page || !views) return 0;
    uint64_t size = 0;
    while (size < found->size && address + size < 1ULL << 32 && views[size / VIEW_PAGE] == page + size)
        size += VIEW_PAGE;
    found->size = size;
    return 0;
}
