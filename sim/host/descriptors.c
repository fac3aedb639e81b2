// The guest's descriptor table. Its numbers are its own, so it can neither see nor disturb the simulator's files.
#include "sim/host/private.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INHERITED_LIMIT = 256 };

static int install(Host *host, int number, Descriptor descriptor) {
    host->descriptors[number] = descriptor;
    if (number >= host->descriptor_end) host->descriptor_end = number + 1;
    return number;
}

bool descriptors_inherit(Host *host, bool steady_pipes) {
    // One poll finds the open descriptors. It is refused if more are named than the process may have.
    struct pollfd probes[INHERITED_LIMIT];
    long count = host->owns_process ? sysconf(_SC_OPEN_MAX) : 3;
    if (count < 0 || count > INHERITED_LIMIT) count = INHERITED_LIMIT;
    for (int number = 0; number < count; number++) probes[number] = (struct pollfd){.fd = number};
    if (poll(probes, count, 0) < 0) return false;
    for (int number = 0; number < count; number++) {
        if (probes[number].revents & POLLNVAL || fcntl(number, F_GETFD) != 0) continue;
        // A reader must see the end of a pipe that the guest closes, but the simulator keeps its standard error.
        bool shared = !host->owns_process || number == STDERR_FILENO;
        int descriptor = shared ? fcntl(number, F_DUPFD_CLOEXEC, 3) : number;
        if (descriptor < 0) return false;
        struct stat status;
        bool steadied =
            steady_pipes && fstat(number, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
        install(host, number,
                (Descriptor){.open = true, .pace = steadied ? PACE_STEADIED : PACE_UNKNOWN, .host = descriptor});
    }
    return true;
}

Descriptor *descriptor_find(Host *host, int64_t number) {
    bool open = number >= 0 && number < host->descriptor_end && host->descriptors[number].open;
    return open ? &host->descriptors[number] : NULL;
}

int descriptor_add(Host *host, int host_descriptor, int64_t lowest, bool close_on_exec, Pace pace) {
    if (host_descriptor < 0) return -errno;
    for (int number = (int)lowest; number < host->descriptor_limit; number++)
        if (!host->descriptors[number].open)
            return install(host, number, (Descriptor){true, close_on_exec, pace, .host = host_descriptor});
    close(host_descriptor);
    return -EMFILE;
}

int descriptor_close(Host *host, int64_t number) {
    Descriptor *descriptor = descriptor_find(host, number);
    if (!descriptor) return -EBADF;
    descriptor->open = false;
    return (int)or_errno(close(descriptor->host));
}

int descriptor_duplicate(Host *host, int64_t original, int64_t lowest, bool close_on_exec) {
    if (lowest < 0 || lowest >= host->descriptor_limit) return -EINVAL;
    const Descriptor *from = &host->descriptors[original];
    return descriptor_add(host, fcntl(from->host, F_DUPFD_CLOEXEC, 3), lowest, close_on_exec, from->pace);
}

int descriptor_replace(Host *host, int64_t original, int64_t number, bool close_on_exec) {
    if (number < 0 || number >= host->descriptor_limit) return -EBADF;
    descriptor_close(host, number);
    return descriptor_duplicate(host, original, number, close_on_exec);
}

int descriptor_open(Host *host, int directory, const char *path, int flags, unsigned mode) {
    // Opening a FIFO would wait for its other end. Instead, a reader waits when it reads, and a writer tries again.
    bool blocking = !(flags & (O_NONBLOCK | O_PATH));
    int descriptor = openat(directory, path, flags | O_CLOEXEC | O_NONBLOCK, mode);
    if (descriptor < 0 && errno == ENXIO && blocking) {
        struct stat status;
        return fstatat(directory, path, &status, 0) == 0 && S_ISFIFO(status.st_mode) ? HOST_NOT_READY : -ENXIO;
    }
    if (descriptor >= 0 && blocking) fcntl(descriptor, F_SETFL, flags);
    return descriptor_add(host, descriptor, 0, flags & O_CLOEXEC, PACE_UNKNOWN);
}

int descriptor_pipe(Host *host, int numbers[2], int flags) {
    int ends[2];
    if (pipe2(ends, flags | O_CLOEXEC) != 0) return -errno;
    for (int i = 0; i < 2; i++) numbers[i] = descriptor_add(host, ends[i], 0, flags & O_CLOEXEC, PACE_GUEST);
    if (numbers[1] >= 0) return 0;
    descriptor_close(host, numbers[0]);
    return numbers[1];
}

int descriptor_close_on_exec(Host *host, int64_t number, int64_t setting) {
    Descriptor *descriptor = descriptor_find(host, number);
    if (!descriptor) return -EBADF;
    bool old = descriptor->close_on_exec;
    if (setting >= 0) descriptor->close_on_exec = setting;
    return old;
}

void descriptors_close_for_exec(Host *host) {
    for (int number = 0; number < host->descriptor_end; number++)
        if (host->descriptors[number].close_on_exec) descriptor_close(host, number);
}
