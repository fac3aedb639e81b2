// From the guest's paths to the host's.
#include "sim/host/private.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

DescriptorPath descriptor_path(int descriptor) {
    DescriptorPath path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static int through_descriptor(HostPath *resolved, int descriptor, const char *rest) {
    resolved->directory = AT_FDCWD;
    resolved->path = resolved->storage;
    return snprintf(resolved->storage, PATH_MAX, "%s%s", descriptor_path(descriptor).text, rest) < PATH_MAX
               ? 0
               : -ENAMETOOLONG;
}

// What follows this process's folder in /proc, under any of its names; or "".
static const char *within_own_process(const char *path) {
    const char *name = after(path, "/proc/");
    if (!name) return "";
    char id[16];
    snprintf(id, sizeof id, "%d/", getpid());
    return after(name, "self/") ?: after(name, "thread-self/") ?: after(name, id) ?: "";
}

// The descriptor that a path such as /dev/fd/3/name starts from, or -1.
static long named_descriptor(const char *path, bool follow, const char **rest) {
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    *rest = "";
    for (int number = 0; follow && number < 3; number++)
        if (!strcmp(path, streams[number])) return number;
    const char *digits = after(within_own_process(path), "fd/") ?: after(path, "/dev/fd/");
    return digits && isdigit((unsigned char)*digits) ? strtol(digits, (char **)rest, 10) : -1;
}

// A link to an absolute path, which is how a dynamic loader is usually installed, stays inside the sysroot.
static bool find_in_sysroot(const Host *host, const char *path, bool follow, char *found) {
    char target[PATH_MAX];
    for (int links = 0; links < MAX_LINKS; links++) {
        if (snprintf(found, PATH_MAX, "%s%s", host->sysroot, path) >= PATH_MAX) return false;
        ssize_t length = readlink(found, target, sizeof target - 1);
        if (length < 0) return errno == EINVAL;
        if (!follow || target[0] != '/') return true;
        target[length] = '\0';
        path = target;
    }
    return false;
}

int path_resolve(Host *host, const HostArg *arg, HostPath *resolved) {
    const char *path = resolved->path = arg->data, *rest;
    resolved->directory = host->directory;
    if (!path || path[0] != '/') {
        if (arg->number == AT_FDCWD) return 0;
        const Descriptor *directory = descriptor_find(host, arg->number);
        if (directory) resolved->directory = directory->host;
        return directory ? 0 : -EBADF;
    }
    bool follow = arg->kind == HOST_ARG_PATH;
    long number = named_descriptor(path, follow, &rest);
    if (number >= 0) {
        const Descriptor *descriptor = descriptor_find(host, number);
        return descriptor ? through_descriptor(resolved, descriptor->host, rest) : -ENOENT;
    }
    if (host->program && !strcmp(within_own_process(path), "exe"))
        return through_descriptor(resolved, host->program->descriptor, "");
    if (host->sysroot && path[1] && find_in_sysroot(host, path, follow, resolved->storage))
        resolved->path = resolved->storage;
    return 0;
}

int directory_change(Host *host, int directory, const char *path) {
    int descriptor = openat(directory, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return -errno;
    if (faccessat(descriptor, ".", X_OK, 0) != 0) {
        close(descriptor);
        return -EACCES;
    }
    if (host->directory != AT_FDCWD) close(host->directory);
    host->directory = descriptor;
    return 0;
}

int64_t directory_name(const Host *host, char *name, size_t size) {
    if (host->directory == AT_FDCWD) return or_errno(syscall(SYS_getcwd, name, size));
    struct stat status;
    if (fstat(host->directory, &status) == 0 && status.st_nlink == 0) return -ENOENT;
    char found[PATH_MAX];
    ssize_t length = readlink(descriptor_path(host->directory).text, found, sizeof found);
    if (length < 0) return -errno;
    if ((size_t)length >= size) return -ERANGE;
    memcpy(name, found, length);
    name[length] = '\0';
    return length + 1;
}
