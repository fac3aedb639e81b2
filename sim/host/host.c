#include "sim/host/host.h"

#include "sim/host/journal.h"
#include "sim/host/private.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

Host *host_create(const HostOptions *options, Failure *failure) {
    Host *host = calloc(1, sizeof *host);
    if (!host) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    host->owns_process = options->owns_process;
    host->directory = AT_FDCWD;
    host->mailbox[0] = host->mailbox[1] = -1;
    host->descriptor_limit = HOST_MAX_DESCRIPTORS;
    host->deadline = options->timeout ? clock_read(CLOCK_MONOTONIC) + options->timeout : 0;
    if (options->sysroot && !(host->sysroot = realpath(options->sysroot, NULL)))
        fail(failure, FAILURE_SIMULATOR, "sysroot %s: %s", options->sysroot, strerror(errno));
    else if (!descriptors_inherit(host, options->steady_pipes) || !mailbox_open(host))
        fail(failure, FAILURE_SIMULATOR, "cannot set up the guest's files: %s", strerror(errno));
    else
        return host;
    host_destroy(host);
    return NULL;
}

void host_destroy(Host *host) {
    if (!host) return;
    for (int number = 0; number < host->descriptor_end; number++) descriptor_close(host, number);
    if (host->directory != AT_FDCWD) close(host->directory);
    mailbox_close(host);
    turns_release(&host->turns);
    free(host->sysroot);
    free(host);
}

static bool needs_the_process(long call) {
    static const long calls[] = {HOST_FORK,     HOST_EXECUTE, SYS_waitid,      SYS_kill,     SYS_rt_sigqueueinfo,
                                 SYS_setpgid,   SYS_setsid,   SYS_setpriority, SYS_setuid,   SYS_setreuid,
                                 SYS_setresuid, SYS_setgid,   SYS_setregid,    SYS_setresgid};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i] == call) return true;
    return false;
}

static int64_t share(const HostArg *pages, int descriptor, int64_t offset, bool writable) {
    int flags = MAP_SHARED | MAP_FIXED | (descriptor < 0 ? MAP_ANONYMOUS | MAP_NORESERVE : 0);
    void *area = mmap(pages->data, pages->number, PROT_READ | (writable ? PROT_WRITE : 0), flags, descriptor, offset);
    return area == MAP_FAILED ? -errno : 0;
}

// `raw` holds the arguments as the host's kernel would take them.
static int64_t dispatch(Host *host, long call, const HostArg *args, const long *raw) {
    switch (call) {
    case HOST_OPEN: return descriptor_open(host, (int)raw[0], (const char *)raw[1], (int)raw[2], raw[3]);
    case HOST_CLOSE: return descriptor_close(host, raw[0]);
    case HOST_DUPLICATE: return descriptor_duplicate(host, args[0].number, raw[1], raw[2]);
    case HOST_REPLACE: return descriptor_replace(host, args[0].number, raw[1], raw[2]);
    case HOST_CLOSE_ON_EXEC: return descriptor_close_on_exec(host, raw[0], raw[1]);
    case HOST_CLOSE_FOR_EXEC: descriptors_close_for_exec(host); return 0;
    case HOST_LIMIT_FILES:
        return host->descriptor_limit = raw[0] < HOST_MAX_DESCRIPTORS ? raw[0] : HOST_MAX_DESCRIPTORS;
    case HOST_PIPE: return descriptor_pipe(host, args[0].data, (int)raw[1]);
    case HOST_EVENT_FILE:
        return descriptor_add(host, eventfd(raw[0], (int)raw[1] | EFD_CLOEXEC), 0, raw[1] & EFD_CLOEXEC, PACE_GUEST);
    case HOST_MEMORY_FILE:
        return descriptor_add(host, memfd_create(args[0].data, raw[1] | MFD_CLOEXEC), 0, raw[1] & MFD_CLOEXEC,
                              PACE_IMMEDIATE);
    case HOST_READ:
    case HOST_WRITE: return transfer_if_ready(host, raw[0], &args[1]);
    case HOST_POLL: return poll_now(host, args[0].data, args[0].number / sizeof(struct pollfd));
    case HOST_SLEEP: return sleep_until_woken(host, raw[0]);
    case HOST_TAKE_SIGNAL: return mailbox_take(host, args[0].data);
    case HOST_CLOCK: return clock_read((int)raw[0]);
    case HOST_CHANGE_DIRECTORY: return directory_change(host, (int)raw[0], (const char *)raw[1]);
    case HOST_GET_DIRECTORY: return directory_name(host, args[0].data, args[0].number);
    case HOST_SHARE_MEMORY: return share(&args[0], -1, 0, true);
    case HOST_SHARE_FILE: return share(&args[0], (int)raw[1], raw[2], raw[3]);
    case HOST_TAKE_TURN: turns_take_next(&host->turns); return 0;
    case HOST_FORK: return process_fork(host);
    case HOST_EXECUTE:
        return process_execute(host, (int)raw[0], (const char *)raw[1], args[1].data, args[2].data, raw[4], raw[5]);
    default: return or_errno(syscall(call, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]));
    }
}

static int64_t perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]) {
    if (!host->owns_process && needs_the_process(call)) return -EPERM;
    HostPath paths[2], *path = paths;
    long raw[HOST_MAX_ARGS + 2], *next = raw;
    for (const HostArg *arg = args; arg < args + HOST_MAX_ARGS; arg++) {
        if (arg->kind == HOST_ARG_DESCRIPTOR) {
            const Descriptor *descriptor = descriptor_find(host, arg->number);
            if (!descriptor) return -EBADF;
            *next++ = descriptor->host;
        } else if (arg->kind == HOST_ARG_PATH || arg->kind == HOST_ARG_ENTRY) {
            int error = path < paths + 2 ? path_resolve(host, arg, path) : -EINVAL;
            if (error) return error;
            *next++ = path->directory;
            *next++ = (long)path++->path;
        } else {
            *next++ = arg->kind == HOST_ARG_NUMBER ? arg->number : (long)arg->data;
        }
    }
    return dispatch(host, call, args, raw);
}

int64_t host_perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]) {
    int64_t result;
    if (host->journal && journal_replay(host->journal, call, args, &result)) return result;
    result = perform(host, call, args);
    if (host->journal) journal_record(host->journal, call, args, result);
    return result;
}

Image *host_open_image(Host *host, int directory, const char *path, Failure *failure) {
    HostArg arg = arg_path(directory, path, true);
    HostPath resolved;
    int descriptor = path_resolve(host, &arg, &resolved);
    if (descriptor == 0)
        descriptor = (int)or_errno(openat(resolved.directory, resolved.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (descriptor < 0) fail(failure, FAILURE_NOT_LOADABLE, "%s: %s", path, strerror(-descriptor));
    Image *image = descriptor < 0 ? NULL : image_adopt(descriptor, path, IMAGE_TO_RUN, failure);
    errno = descriptor < 0 ? -descriptor : ENOEXEC;
    return image;
}

void host_set_program(Host *host, const Image *program) { host->program = program; }
