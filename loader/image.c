#include "loader/image.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void image_move(Image *image, uint32_t bias) {
    image->bias += bias;
    image->entry += bias;
    image->start += bias;
    image->last += bias;
    image->header_address += bias;
    for (unsigned i = 0; i < image->segment_count; i++) image->segments[i].address += bias;
}

bool image_contains(const Image *image, uint32_t address) {
    for (unsigned i = 0; i < image->segment_count; i++)
        if (address - image->segments[i].address < image->segments[i].size) return true;
    return false;
}

bool image_read_segment(const Image *image, const Segment *segment, void *to, Failure *failure) {
    for (size_t done = 0; done < segment->file_size;) {
        ssize_t count = pread(image->descriptor, (char *)to + done, segment->file_size - done,
                              (off_t)(segment->file_offset + done));
        if (count <= 0)
            return fail(failure, FAILURE_NOT_LOADABLE, "%s: %s", image->path,
                        count ? strerror(errno) : "truncated while it was being read");
        done += count;
    }
    return true;
}

bool image_host_path(const Image *image, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", image->descriptor);
    return realpath(link, path);
}

bool image_is_complete(const Image *image, Failure *failure) {
    switch (image->omission) {
    case OMISSION_NONE: break;
    case OMISSION_ZSTD:
        return fail(failure, FAILURE_SIMULATOR, "%s: cannot read debug sections compressed with zstd; use -gz=zlib",
                    image->path);
    case OMISSION_GROWTH:
        return fail(failure, FAILURE_NOT_LOADABLE,
                    "%s: its sections are not read: they would take more than the limit of %d times the file's size",
                    image->path, MAX_SECTION_GROWTH);
    case OMISSION_STALE_DEBUG_FILE:
        return fail(failure, FAILURE_SIMULATOR,
                    "%s: the file that its .gnu_debuglink names is of another build, and is not read", image->path);
    case OMISSION_MEMORY:
        return fail(failure, FAILURE_SIMULATOR, "%s: out of memory for its symbols and debug information", image->path);
    }
    return true;
}
