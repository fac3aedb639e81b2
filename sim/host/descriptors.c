#include "sim/host/descriptors.h"

#include "base/record_locks.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVED = 16 };

static int install(Host *host, int number, Descriptor descriptor) {
    descriptor.open = true;
    while (host->descriptor_end <= number) host->descriptors[host->descriptor_end++] = (Descriptor){0};
    host->descriptors[number] = descriptor;
    return number;
}

static bool inherit(Host *host, int number, bool sandboxed, bool steady_pipes) {
    struct stat status = {0};
    if (steady_pipes || sandboxed) fstat(number, &status);
    if (sandboxed && S_ISDIR(status.st_mode)) return true;
    // A reader must see the end of a pipe that the guest closes, but the simulator keeps its standard error.
    bool shared = !host->owns_process || number == STDERR_FILENO;
    int descriptor = shared ? fcntl(number, F_DUPFD_CLOEXEC, 3) : number;
    if (descriptor < 0) return false;
    bool steadied = steady_pipes && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    install(host, number,
            (Descriptor){.foreign = sandboxed,
                         .stream = number <= STDERR_FILENO ? number : 0,
                         .pace = steadied ? PACE_STEADIED : PACE_UNKNOWN,
                         .host = descriptor});
    return true;
}

// Polls find the open descriptors. One is refused if it names more than the process may have.
bool descriptors_inherit(Host *host, bool sandboxed, bool steady_pipes) {
    enum { BATCH = 1024 };
    struct pollfd probes[BATCH];
    int limit = getdtablesize(), end = MIN(host->owns_process && !sandboxed ? limit : 3, host->descriptor_room);
    host->host_descriptor_limit = limit - (limit > 4 * RESERVED ? RESERVED : limit / 4);
    for (int first = 0; first < end; first += BATCH) {
        int count = MIN(end - first, BATCH);
        for (int i = 0; i < count; i++) probes[i] = (struct pollfd){.fd = first + i};
        if (poll(probes, count, 0) < 0) return false;
        for (int i = 0; i < count; i++)
            if (!(probes[i].revents & POLLNVAL) && fcntl(first + i, F_GETFD) == 0 &&
                !inherit(host, first + i, sandboxed, steady_pipes))
                return false;
    }
    return true;
}

Descriptor *descriptor_find(const Host *host, int64_t number) {
    bool open = number >= 0 && number < host->descriptor_end && host->descriptors[number].open;
    return open ? (Descriptor *)&host->descriptors[number] : NULL;
}

int descriptor_first_free(const Host *host, int64_t lowest) {
    for (int number = (int)lowest; number < host->descriptor_limit; number++)
        if (!descriptor_find(host, number)) return number;
    return -EMFILE;
}

int descriptor_add(Host *host, Descriptor descriptor, int64_t lowest) {
    if (descriptor.host < 0) return descriptor.host;
    int number = descriptor_first_free(host, lowest);
    if (number >= 0 && descriptor.host < host->host_descriptor_limit) return install(host, number, descriptor);
    close_unless_locked(descriptor.host);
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
    if (descriptor_first_free(host, lowest) < 0) return -EMFILE;
    Descriptor copy = host->descriptors[original];
    copy.host = (int)or_errno(fcntl(copy.host, F_DUPFD_CLOEXEC, 3));
    copy.close_on_exec = close_on_exec;
    copy.watched = 0;
    return descriptor_add(host, copy, lowest);
}

int descriptor_replace(Host *host, int64_t original, int64_t number, bool close_on_exec) {
    if (number < 0 || number >= host->descriptor_limit) return -EBADF;
    descriptor_close(host, number);
    return descriptor_duplicate(host, original, number, close_on_exec);
}

int descriptor_add_pair(Host *host, Descriptor model, const int ends[2], int numbers[2]) {
    model.pace = PACE_GUEST;
    for (int i = 0; i < 2; i++) {
        model.host = ends[i];
        numbers[i] = descriptor_add(host, model, 0);
    }
    if (numbers[1] >= 0) return 0;
    descriptor_close(host, numbers[0]);
    return numbers[1];
}

int descriptor_pipe(Host *host, int numbers[2], int flags) {
    int ends[2];
    if (pipe2(ends, flags | O_CLOEXEC) != 0) return -errno;
    return descriptor_add_pair(host, (Descriptor){.close_on_exec = flags & O_CLOEXEC, .pipe = true}, ends, numbers);
}

int64_t descriptor_label(Host *host, int64_t number, int64_t label) {
    int64_t old = host->descriptors[number].label;
    if (label >= 0) host->descriptors[number].label = label;
    return old;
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
