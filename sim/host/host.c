#include "sim/host/host.h"

#include "sim/host/descriptors.h"
#include "sim/host/disk.h"
#include "sim/host/paths.h"
#include "sim/host/process_table.h"
#include "sim/host/processes.h"
#include "sim/host/recorder.h"
#include "sim/host/replayer.h"
#include "sim/host/sandbox.h"
#include "sim/host/spare_tables.h"
#include "sim/host/sysroot.h"
#include "sim/host/waiting.h"
#include "loader/open.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWN_DESCRIPTORS = 256 }; // more than the simulator needs

static bool set_up(Host *host, const HostOptions *options, Failure *failure) {
    if (options->sysroot && !sysroot_open(host, options->sysroot, options->sandbox ?: ".", failure)) return false;
    uint64_t disk_limit = options->max_disk_bytes ?: options->sandbox ? DEFAULT_SANDBOX_DISK : 0;
    if (disk_limit && !(host->disk = disk_create(disk_limit))) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    if (host->owns_process && options->max_open_files != DEFAULT_OPEN_FILES)
        process_set_limit(RLIMIT_NOFILE, options->max_open_files + OWN_DESCRIPTORS);
    if (!descriptors_inherit(host, options->sandbox, options->steady_pipes) || !signal_pipe_open(host))
        return fail(failure, FAILURE_SIMULATOR, "cannot set up the guest's files: %s", strerror(errno));
    if (!alarm_start(host)) return fail(failure, FAILURE_SIMULATOR, "cannot set the time limit: %s", strerror(errno));
    return !options->sandbox || sandbox_create(host, options->sandbox, failure);
}

// A replay has no files, so its sandbox and sysroot are only names.
static bool set_up_replay(Host *host, const HostOptions *options, Failure *failure) {
    replayer_count_with(host->replayer, host, options->packets);
    return signal_pipe_open(host) || fail(failure, FAILURE_SIMULATOR, "cannot make a pipe: %s", strerror(errno));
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
        .processes = {.size = options->max_processes, .lifeline = {-1, -1}},
        .notify = options->notify,
        .context = options->context,
        .may_lock = true, // locks outlast the execve that started the simulator
        .program = -1,
        .recorder = options->recorder,
        .replayer = options->replayer,
        .is_sandboxed = options->sandbox,
        .directory = AT_FDCWD,
        .umask = S_IWGRP | S_IWOTH,
        .deadline = options->timeout ? host_nanoseconds(CLOCK_MONOTONIC) + options->timeout : 0,
        .signal_pipe = {-1, -1},
        .vfork_channel = {-1, -1},
        .descriptor_room = (int)room,
        .descriptor_limit = (int)room,
    };
    if (host->recorder) recorder_count_with(host->recorder, options->packets);
    if ((host->replayer ? set_up_replay : set_up)(host, options, failure)) return host;
    host_destroy(host);
    return NULL;
}

void host_destroy(Host *host) {
    if (!host) return;
    for (int number = 0; number < host->descriptor_end; number++) descriptor_close(host, number);
    if (host->directory != AT_FDCWD) close(host->directory);
    spare_tables_release(host);
    if (host->has_alarm) timer_delete(host->alarm);
    close_pair(host->signal_pipe);
    run_lock_release(&host->run_lock);
    process_table_release(&host->processes);
    sandbox_destroy(host->sandbox);
    sysroot_release(&host->sysroot);
    views_release(&host->views);
    run_lock_release(&host->disk_lock);
    disk_destroy(host->disk);
    free(host);
}

Image *host_open_image(Host *host, int directory, const char *path, Failure *failure) {
    if (host->replayer) return replayer_open_image(host->replayer, path, IMAGE_TO_RUN, failure);
    HostArg arg = arg_path(directory, path, true);
    HostPath resolved;
    int descriptor =
        path_resolve(host, &arg, PATH_TO_FILE, &resolved) ?: path_open(host, &resolved, O_RDONLY | O_NONBLOCK, 0);
    path_release(&resolved);
    if (descriptor < 0) fail(failure, FAILURE_NOT_LOADABLE, "%s: %s", path, strerror(-descriptor));
    Image *image = descriptor < 0 ? NULL : image_adopt(descriptor, path, IMAGE_TO_RUN, failure);
    errno = descriptor < 0 ? -descriptor : ENOEXEC;
    if (host->recorder) recorder_add_image(host->recorder, image, failure);
    return image;
}

Image *host_open_program(Host *host, const char *path, ImageUse use, Failure *failure) {
    if (host->replayer) return replayer_open_image(host->replayer, path, use, failure);
    Image *image = image_open(path, use, failure);
    if (host->recorder && image) recorder_add_image(host->recorder, image, failure);
    return image;
}

void host_set_program(Host *host, const Image *program) { host->program = program->descriptor; }

Recorder *host_recorder(const Host *host) { return host->recorder; }
Replayer *host_replayer(const Host *host) { return host->replayer; }
bool host_is_sandboxed(const Host *host) { return host->is_sandboxed; }
const char *host_sysroot(const Host *host) { return host->sysroot.given; }
unsigned host_max_open_files(const Host *host) { return host->descriptor_room; }

bool host_timed_out(const Host *host) { return deadline_passed(host); }

void host_forget_watches(Host *host) {
    for (int number = 0; number < host->descriptor_end; number++) host->descriptors[number].watched = 0;
}

bool host_take_interrupt(Host *host) { return host->interrupted && atomic_exchange(&host->interrupted, false); }
