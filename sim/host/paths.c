#include "sim/host/paths.h"

#include "sim/host/descriptors.h"
#include "sim/host/procfs.h"
#include "sim/host/sandbox.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

int path_resolve(Host *host, const HostArg *arg, PathUse use, HostPath *resolved) {
    const char *path = resolved->path = arg->data;
    bool absolute = path && *path == '/', follow = arg->kind == HOST_ARG_PATH;
    resolved->directory = host->directory;
    resolved->resolve = RESOLVE_NO_MAGICLINKS;
    resolved->target = resolved->held = -1;
    resolved->foreign = resolved->lent = false;
    if (!absolute && arg->number != AT_FDCWD) {
        const Descriptor *directory = descriptor_find(host, arg->number);
        if (!directory) return -EBADF;
        resolved->directory = directory->host;
        resolved->foreign = directory->foreign;
    }
    if (!path || !*path) return 0; // the call is about the descriptor itself, or fails
    if (host->sandbox) return sandbox_resolve(host, resolved, use, follow);
    int redirected = procfs_redirect(host, resolved, follow);
    if (!redirected && absolute && host->sysroot && path[1] && find_in_sysroot(host, path, follow, resolved->storage)) {
        resolved->path = resolved->storage;
        redirected = procfs_redirect(host, resolved, follow);
    }
    return redirected < 0 ? redirected : 0;
}

void path_release(const HostPath *path) {
    if (path->held >= 0) close(path->held);
}

static int open_unconfined(const HostPath *path, int flags, unsigned mode) {
    int descriptor = open_resolving(path->directory, path->path, flags, mode, path->resolve);
    if (descriptor != -ENOSYS && descriptor != -EPERM) return descriptor;
    return (int)or_errno(openat(path->directory, path->path, flags | O_CLOEXEC, mode)); // an old kernel or container
}

// Opening a FIFO would wait for its other end. Instead, a reader waits when it reads, and a writer tries again.
int path_open(Host *host, const HostPath *path, int flags, unsigned mode) {
    if (path->lent) return sandbox_reopen(path->target, flags);
    int descriptor = host->sandbox ? sandbox_open(host, path, flags | O_NONBLOCK, mode)
                                   : open_unconfined(path, flags | O_NONBLOCK, mode);
    bool blocking = !(flags & (O_NONBLOCK | O_PATH));
    struct stat status;
    bool is_known = !host->sandbox || path->target >= 0;
    if (descriptor == -ENXIO && blocking && is_known && fstatat(path->directory, path->path, &status, 0) == 0)
        return S_ISFIFO(status.st_mode) ? HOST_NOT_READY : -ENXIO;
    if (descriptor < 0) return descriptor;
    if (procfs_shows_memory(descriptor)) {
        close(descriptor);
        return -EACCES;
    }
    if (blocking) fcntl(descriptor, F_SETFL, flags & ~O_ASYNC);
    return descriptor;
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
    char found[PATH_MAX];
    if (!(host->sandbox ? sandbox_name(host, host->directory, found) : descriptor_name(host->directory, found)))
        return -ENOENT;
    return strlen(found) < size ? stpcpy(name, found) + 1 - name : -ERANGE;
}
