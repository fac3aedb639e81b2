#include "sim/host/paths.h"

#include "sim/host/descriptors.h"
#include "sim/host/procfs.h"
#include "sim/host/sandbox.h"
#include "sim/host/sysroot.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int path_resolve(Host *host, const HostArg *arg, PathUse use, HostPath *resolved) {
    const char *path = resolved->path = arg->data;
    bool absolute = path && *path == '/', follow = arg->kind == HOST_ARG_PATH;
    resolved->directory = host->directory;
    resolved->resolve = RESOLVE_NO_MAGICLINKS;
    resolved->target = resolved->held = -1;
    resolved->foreign = !absolute && host->directory_is_foreign;
    resolved->lent = false;
    if (!absolute && arg->number != AT_FDCWD) {
        const Descriptor *directory = descriptor_find(host, arg->number);
        if (!directory) return -EBADF;
        resolved->directory = directory->host;
        resolved->foreign = directory->foreign;
    }
    if (!path || !*path) return 0; // the call is about the descriptor itself, or fails
    if (host->sandbox) return sandbox_resolve(host, resolved, use, follow);
    int redirected = procfs_redirect(host, resolved, follow);
    if (!redirected && absolute && host->sysroot.name && path[1] &&
        sysroot_find(&host->sysroot, path, follow, resolved->storage)) {
        resolved->path = resolved->storage;
        resolved->foreign = true;
        redirected = procfs_redirect(host, resolved, follow);
    }
    return redirected < 0 ? redirected : 0;
}

void path_release(const HostPath *path) {
    if (path->held >= 0) close(path->held);
}

// Opening a FIFO would wait for its other end. Instead, a reader asks HOST_AWAITS_WRITER, and a writer tries again.
int path_open(Host *host, const HostPath *path, int flags, unsigned mode) {
    if (path->lent) return sandbox_reopen(path->target, flags);
    int descriptor =
        host->sandbox ? sandbox_open(host, path, flags | O_NONBLOCK, mode) : open_path(path, flags | O_NONBLOCK, mode);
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

bool path_status(const HostPath *path, bool follow, struct stat *status) {
    if (path->target >= 0) return fstat(path->target, status) == 0;
    int found = open_path(path, O_PATH | (follow ? 0 : O_NOFOLLOW), 0);
    bool exists = found >= 0 && fstat(found, status) == 0;
    if (found >= 0) close(found);
    return exists;
}

int directory_change(Host *host, const HostPath *path) {
    int descriptor = openat(path->directory, path->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return -errno;
    if (faccessat(descriptor, ".", X_OK, 0) != 0) {
        close(descriptor);
        return -EACCES;
    }
    if (host->directory != AT_FDCWD) close(host->directory);
    host->directory = descriptor;
    host->directory_is_foreign = path->foreign;
    return 0;
}

int64_t directory_name(const Host *host, char *name, size_t size) {
    if (host->directory == AT_FDCWD) return or_errno(syscall(SYS_getcwd, name, size));
    char found[PATH_MAX];
    if (!(host->sandbox ? sandbox_name(host, host->directory, found) : descriptor_name(host->directory, found)))
        return -ENOENT;
    return strlen(found) < size ? stpcpy(name, found) + 1 - name : -ERANGE;
}
