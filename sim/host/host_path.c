#include "sim/host/host_path.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <unistd.h>

bool descriptor_name(int descriptor, char name[PATH_MAX]) {
    struct stat status;
    ssize_t length = readlink(descriptor_path(descriptor).text, name, PATH_MAX - 1);
    name[length < 0 ? 0 : length] = '\0';
    bool deleted = strstr(name, " (deleted)") && fstat(descriptor, &status) == 0 && status.st_nlink == 0;
    return length > 0 && !deleted;
}

// Both names are asked for each time, since either may have been renamed.
bool name_within(int root, int descriptor, char name[PATH_MAX]) {
    char folder[PATH_MAX], file[PATH_MAX];
    if (!descriptor_name(root, folder) || !descriptor_name(descriptor, file)) return false;
    const char *rest = after(file, folder[1] ? folder : "");
    if (!rest || (*rest && *rest != '/')) return false;
    stpcpy(name, *rest ? rest : "/");
    return true;
}

void path_aim(HostPath *path, int descriptor) {
    path->directory = AT_FDCWD;
    stpcpy(path->storage, descriptor == AT_FDCWD ? "/proc/self/cwd" : descriptor_path(descriptor).text);
    path->path = path->storage;
    path->resolve = 0;
    path->target = descriptor;
}

// Unlike openat, openat2 refuses what it has no use for.
int open_resolving(int directory, const char *path, int flags, unsigned mode, uint64_t resolve) {
    enum {
        OF_PATHS = O_PATH | O_DIRECTORY | O_NOFOLLOW,
        OF_FILES = O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT |
                   O_NOATIME | O_TMPFILE | O_NOFOLLOW,
        ATTEMPTS = 1000, // it gives up on ".." if anything on the host is renamed meanwhile
    };
    flags &= flags & O_PATH ? OF_PATHS : OF_FILES;
    bool creates = flags & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY));
    struct open_how how = {.flags = flags | O_CLOEXEC, .mode = creates ? mode & ALLPERMS : 0, .resolve = resolve};
    int descriptor = -EAGAIN;
    for (int attempt = 0; descriptor == -EAGAIN && attempt < ATTEMPTS; attempt++)
        descriptor = (int)or_errno(syscall(SYS_openat2, directory, path, &how, sizeof how));
    return descriptor;
}

int open_path(const HostPath *path, int flags, unsigned mode) {
    int descriptor = open_resolving(path->directory, path->path, flags, mode, path->resolve);
    if ((descriptor != -ENOSYS && descriptor != -EPERM) || path->resolve & RESOLVE_IN_ROOT) return descriptor;
    return (int)or_errno(openat(path->directory, path->path, flags | O_CLOEXEC, mode)); // an old kernel or container
}
