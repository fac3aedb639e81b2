// Every path is resolved by the kernel from the sandbox's root, to a descriptor on which the call is then made. Names
// only say where to look: a wrong one can find another file of the folder, but none outside it.
#include "sim/host/sandbox.h"

#include "sim/host/descriptors.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONFINED = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV };

static int open_folder(const char *path) { return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC); }

static int find(int root, const char *name, int flags) {
    return open_resolving(root, name, O_PATH | flags, 0, CONFINED);
}

bool sandbox_create(Host *host, const char *folder, Failure *failure) {
    Sandbox *sandbox = host->sandbox = malloc(sizeof *sandbox);
    if (!sandbox) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    *sandbox = (Sandbox){open_folder(folder), -1};
    if (sandbox->root < 0) return fail(failure, FAILURE_SIMULATOR, "sandbox %s: %s", folder, strerror(errno));
    if (host->sysroot.name && (sandbox->sysroot = open_folder(host->sysroot.name)) < 0)
        return fail(failure, FAILURE_SIMULATOR, "sysroot %s: %s", host->sysroot.name, strerror(errno));
    int start = find(sandbox->root, "/", O_DIRECTORY);
    if (start < 0)
        return fail(failure, FAILURE_SIMULATOR, "the sandbox needs the openat2 call of Linux 5.6, which fails here: %s",
                    strerror(-start));
    host->directory = start;
    char name[PATH_MAX];
    return sandbox_name(host, start, name) || fail(failure, FAILURE_SIMULATOR, "the sandbox needs /proc to be mounted");
}

void sandbox_destroy(Sandbox *sandbox) {
    if (!sandbox) return;
    if (sandbox->root >= 0) close(sandbox->root);
    if (sandbox->sysroot >= 0) close(sandbox->sysroot);
    free(sandbox);
}

bool sandbox_name(const Host *host, int descriptor, char name[PATH_MAX]) {
    return name_within(host->sandbox->root, descriptor, name) || name_within(host->sandbox->sysroot, descriptor, name);
}

static int make_absolute(const Host *host, HostPath *path) {
    char folder[PATH_MAX] = "";
    if (*path->path != '/') {
        struct stat status;
        if (fstat(path->directory, &status) != 0 || !S_ISDIR(status.st_mode)) return -ENOTDIR;
        if (!name_within(host->sandbox->root, path->directory, folder)) return -ENOENT;
    }
    if (snprintf(path->storage, PATH_MAX, "%s/%s", folder, path->path) >= PATH_MAX) return -ENAMETOOLONG;
    path->path = path->storage;
    path->directory = host->sandbox->root;
    path->resolve = CONFINED;
    path->foreign = false;
    return 0;
}

static int hold(Host *host, HostPath *path, int descriptor) {
    if (descriptor == -EXDEV) host_notice(host, "the sandbox does not lead into other mounted file systems");
    path->held = descriptor;
    return descriptor < 0 ? descriptor : 0;
}

// Calls on entries take a last part of "." or ".." for an error, and follow no link there even before a slash.
static int resolve_entry(Host *host, HostPath *path) {
    char *end = path->storage + strlen(path->storage);
    while (end > path->storage && end[-1] == '/') end--;
    char *slash = memrchr(path->storage, '/', end - path->storage);
    if (slash) *slash = '\0';
    path->path = slash ? slash + 1 : ".";
    path->directory = find(path->directory, *path->storage ? path->storage : "/", O_DIRECTORY);
    return hold(host, path, path->directory);
}

// The guest's number for the descriptor that a name such as /dev/fd/3 stands for, or -1.
static long named_descriptor(const char *name) {
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int number = 0; number < 3; number++)
        if (!strcmp(name, streams[number])) return number;
    const char *digits = after(name, "/proc/self/fd/") ?: after(name, "/dev/fd/");
    char *end;
    long number = digits && isdigit((unsigned char)*digits) ? strtol(digits, &end, 10) : -1;
    return number >= 0 && !*end ? number : -1;
}

static const char *harmless_device(const char *name) {
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++)
        if (!strcmp(name, devices[i])) return devices[i];
    return NULL;
}

static bool is_device(mode_t mode) { return S_ISCHR(mode) || S_ISBLK(mode); }

static mode_t mode_of(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_mode : 0;
}

// It lends files but no folders, so that no path ever starts outside the root.
static int find_in_sysroot(const Sandbox *sandbox, const char *name, int flags) {
    int found = sandbox->sysroot < 0 ? -1 : find(sandbox->sysroot, name, flags);
    if (found < 0) return -ENOENT;
    if (S_ISREG(mode_of(found)) || S_ISLNK(mode_of(found))) return found;
    close(found);
    return -ENOENT;
}

static int resolve_file(Host *host, HostPath *path, PathUse use, int flags) {
    int found = find(path->directory, path->path, flags);
    if (found == -ENOENT && use == PATH_TO_ANY_FILE) return 0;
    if (found == -ENOENT) {
        found = find_in_sysroot(host->sandbox, path->path, flags);
        path->foreign = true;
    } else if (found >= 0 && is_device(mode_of(found))) {
        close(found);
        host_notice(host, "the sandbox hides the device files in its folder");
        return -EACCES;
    }
    if (found >= 0) path_aim(path, found);
    return hold(host, path, found);
}

int sandbox_resolve(Host *host, HostPath *path, PathUse use, bool follow) {
    if (use == PATH_TO_ENTRY) return make_absolute(host, path) ?: resolve_entry(host, path);
    long number = named_descriptor(path->path);
    const char *device = harmless_device(path->path);
    if (number >= 0) {
        const Descriptor *descriptor = descriptor_find(host, number);
        if (!descriptor) return -ENOENT;
        path->foreign = path->lent = descriptor->foreign;
        path_aim(path, descriptor->host);
    } else if (host->program >= 0 && !strcmp(path->path, "/proc/self/exe")) {
        path->foreign = true;
        path_aim(path, host->program);
    } else if (device) {
        if ((path->held = open(device, O_PATH | O_CLOEXEC)) < 0) return -errno;
        path->foreign = true;
        path_aim(path, path->held);
    } else {
        return make_absolute(host, path) ?: resolve_file(host, path, use, follow ? 0 : O_NOFOLLOW);
    }
    return 0;
}

// The kernel would let root write a set-user-ID program and leave it so.
static bool may_open(mode_t mode, bool foreign, int flags) {
    bool writes = !(flags & O_PATH) && flags & (O_ACCMODE | O_TRUNC);
    if (is_device(mode)) return foreign;
    return !writes || !(foreign || (S_ISREG(mode) && mode & (S_ISUID | S_ISGID)));
}

int sandbox_open(Host *host, const HostPath *path, int flags, unsigned mode) {
    if (path->target >= 0) {
        if (!may_open(mode_of(path->target), path->foreign, flags)) return -EACCES;
        return open_resolving(path->directory, path->path, flags & ~O_NOFOLLOW, mode, 0);
    }
    // Another of the guest's processes may have given some file this name since it was found to be free.
    int descriptor = open_resolving(host->sandbox->root, path->path, flags | O_NOCTTY, mode, CONFINED);
    if (descriptor < 0 || may_open(mode_of(descriptor), false, flags)) return descriptor;
    close(descriptor);
    return -EACCES;
}

int sandbox_reopen(int descriptor, int flags) {
    int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
    if (flags & O_DIRECTORY) return -ENOTDIR;
    if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return -EEXIST;
    if (!(flags & O_PATH) && access != O_RDWR && access != (flags & O_ACCMODE)) return -EACCES;
    return (int)or_errno(fcntl(descriptor, F_DUPFD_CLOEXEC, 3));
}

int64_t sandbox_read_link(const Host *host, const HostPath *path, char *text, size_t size) {
    if (path->target < 0) return or_errno(readlinkat(path->directory, "", text, size));
    if (path->held >= 0)
        return S_ISLNK(mode_of(path->held)) ? or_errno(readlinkat(path->held, "", text, size)) : -EINVAL;
    char name[PATH_MAX];
    if (!sandbox_name(host, path->target, name)) return -ENOENT;
    return (char *)mempcpy(text, name, strnlen(name, size)) - text;
}
