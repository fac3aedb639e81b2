#include "sim/host/host.h"

#include "sim/host/sandbox.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWN_DESCRIPTORS = 256 }; // more than the simulator needs

static bool set_up(Host *host, const HostOptions *options, Failure *failure) {
    if (options->sysroot && !(host->sysroot = realpath(options->sysroot, NULL)))
        return fail(failure, FAILURE_SIMULATOR, "sysroot %s: %s", options->sysroot, strerror(errno));
    if (host->owns_process && options->max_open_files != DEFAULT_OPEN_FILES)
        process_set_limit(RLIMIT_NOFILE, options->max_open_files + OWN_DESCRIPTORS);
    if (!descriptors_inherit(host, options) || !mailbox_open(host))
        return fail(failure, FAILURE_SIMULATOR, "cannot set up the guest's files: %s", strerror(errno));
    if (!alarm_start(host)) return fail(failure, FAILURE_SIMULATOR, "cannot set the time limit: %s", strerror(errno));
    return !options->sandbox || sandbox_create(host, options->sandbox, failure);
}

Host *host_create(const HostOptions *options, Failure *failure) {
    size_t room = options->max_open_files;
    Host *host = malloc(sizeof *host + room * sizeof(Descriptor)); // clearing the table would slow every start
    if (!host) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *host = (Host){
        .owns_process = options->owns_process,
        .family = {.size = options->max_processes, .lifeline = {-1, -1}},
        .notify = options->notify,
        .context = options->context,
        .directory = AT_FDCWD,
        .umask = S_IWGRP | S_IWOTH,
        .file_size_limit = RLIM_INFINITY,
        .processor_limit = RLIM_INFINITY,
        .deadline = options->timeout ? host_nanoseconds(CLOCK_MONOTONIC) + options->timeout : 0,
        .mailbox = {-1, -1},
        .descriptor_room = (int)room,
        .descriptor_limit = (int)room,
    };
    if (set_up(host, options, failure)) return host;
    host_destroy(host);
    return NULL;
}

void host_destroy(Host *host) {
    if (!host) return;
    for (int number = 0; number < host->descriptor_end; number++) descriptor_close(host, number);
    if (host->directory != AT_FDCWD) close(host->directory);
    if (host->has_alarm) timer_delete(host->alarm);
    close_pair(host->mailbox);
    turns_release(&host->turns);
    family_release(&host->family);
    sandbox_destroy(host->sandbox);
    free(host->sysroot);
    free(host);
}

void host_notice(Host *host, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host->notify(host->context, text);
}

Image *host_open_image(Host *host, int directory, const char *path, Failure *failure) {
    HostArg arg = arg_path(directory, path, true);
    HostPath resolved;
    int descriptor =
        path_resolve(host, &arg, PATH_TO_FILE, &resolved) ?: path_open(host, &resolved, O_RDONLY | O_NONBLOCK, 0);
    path_release(&resolved);
    if (descriptor < 0) fail(failure, FAILURE_NOT_LOADABLE, "%s: %s", path, strerror(-descriptor));
    Image *image = descriptor < 0 ? NULL : image_adopt(descriptor, path, IMAGE_TO_RUN, failure);
    errno = descriptor < 0 ? -descriptor : ENOEXEC;
    return image;
}

void host_set_program(Host *host, const Image *program) { host->program = program; }
