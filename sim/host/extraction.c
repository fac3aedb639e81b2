#include "sim/host/extraction.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int fill(int file, const char *bytes, size_t size) {
    for (ssize_t count; file >= 0 && size; bytes += count, size -= count) {
        if ((count = write(file, bytes, size)) > 0) continue;
        close(file);
        return -1;
    }
    return file;
}

int file_in_memory(const void *bytes, size_t size) { return fill(memfd_create("recorded", MFD_CLOEXEC), bytes, size); }

static bool holds(int file, const void *bytes, size_t size) {
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size != size) return false;
    void *held = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (held == MAP_FAILED) return false;
    bool same = !memcmp(held, bytes, size);
    munmap(held, size);
    return same;
}

// Fails with EEXIST if something else has the name.
static int place(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0) {
        if (fill(file, bytes, size) >= 0) return file;
        int error = errno;
        unlink(path);
        errno = error;
        return -1;
    }
    if (errno != EEXIST) return -1;
    file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file >= 0 && holds(file, bytes, size)) return file;
    if (file >= 0) close(file);
    errno = EEXIST;
    return -1;
}

int extract_file(const char *folder, const char *name, const char *suffix, const void *bytes, size_t size,
                 char path[PATH_MAX]) {
    name = basename(name);
    name += strspn(name, "."); // the recording may come from anywhere, and must not make a hidden file
    int length = snprintf(path, PATH_MAX, "%.3800s/%.200s%s", folder, *name ? name : "program", suffix);
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST) return -1;
    for (unsigned number = 2;; number++) {
        int file = place(path, bytes, size);
        if (file >= 0 || errno != EEXIST) return file;
        snprintf(path + length, PATH_MAX - length, ".%u", number);
    }
}
