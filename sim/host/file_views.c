#include "sim/host/file_views.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { PAGE_COUNT = (1ULL << 32) / VIEW_PAGE };

void views_drop(FileViews *views, uint32_t address, uint64_t size) {
    uint32_t end = MIN((address + size) / VIEW_PAGE, views->end);
    for (uint32_t page = MAX(address / VIEW_PAGE, views->first); page < end;) {
        char *start = views->pages[page];
        size_t bytes = 0;
        for (; start && page < end && views->pages[page] == start + bytes; bytes += VIEW_PAGE)
            views->pages[page++] = NULL;
        if (start)
            munmap(start, bytes);
        else
            page++;
    }
}

static void enter(FileViews *views, uint32_t address, uint64_t size, char *bytes) {
    uint32_t first = address / VIEW_PAGE, end = first + size / VIEW_PAGE;
    views_drop(views, address, size);
    for (uint32_t page = first; page < end; page++) views->pages[page] = bytes + (size_t)(page - first) * VIEW_PAGE;
    views->first = views->end ? MIN(views->first, first) : first;
    views->end = MAX(views->end, end);
}

int views_add(FileViews *views, uint32_t address, uint64_t size, int descriptor, int64_t offset) {
    if (!views->pages && !(views->pages = (char **)calloc(PAGE_COUNT, sizeof(char *)))) return -ENOMEM;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, offset);
    if (bytes == MAP_FAILED) return -errno;
    enter(views, address, size, bytes);
    return 0;
}

// The last page grows by what the range gains.
int views_move(FileViews *views, uint32_t from, uint64_t old_size, uint32_t to, uint64_t size) {
    for (uint64_t offset = old_size; views->pages && offset;) {
        offset -= VIEW_PAGE;
        char **page = &views->pages[(from + offset) / VIEW_PAGE];
        if (!*page) continue;
        uint64_t bytes = offset + VIEW_PAGE == old_size ? size - offset : VIEW_PAGE;
        char *moved = bytes > VIEW_PAGE ? mremap(*page, VIEW_PAGE, bytes, MREMAP_MAYMOVE) : *page;
        if (moved == MAP_FAILED) return -errno;
        *page = NULL;
        enter(views, to + offset, bytes, moved);
    }
    return 0;
}

// The host is asked for each piece first, since touching one past the end of the file would raise SIGBUS.
int64_t views_read(const FileViews *views, uint32_t address, void *to, int64_t size) {
    char *bytes = views->pages ? views->pages[address / VIEW_PAGE] : NULL;
    int64_t count = 0, piece = getpagesize();
    while (bytes && count < size && madvise(bytes + count, piece, MADV_POPULATE_READ) == 0)
        count = MIN(count + piece, size);
    if (count) memcpy(to, bytes, count);
    return count;
}

void views_release(FileViews *views) {
    views_drop(views, 0, 1ULL << 32);
    free((void *)views->pages);
    *views = (FileViews){0};
}
