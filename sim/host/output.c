#include "sim/host/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 50, PATIENT_TICKS = 10, PERMISSIONS = 0777 };

// Writing.

static bool is_inherited(const Output *output) { return output->owner && output->owner != getpid(); }

static int create_draft(const Output *output) {
    return openat(output->folder, output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

// Nothing on the disk changes before there is something to write.
static void begin(Output *output) {
    struct stat status;
    output->begun = true;
    if (output->folder >= 0) {
        output->descriptor = create_draft(output);
        if (output->descriptor < 0) output->error = errno;
        if (output->descriptor >= 0 && output->mode) fchmod(output->descriptor, output->mode & PERMISSIONS);
        output->mode = S_IFREG;
    } else if (output->borrowed) {
        output->mode = fstat(output->descriptor, &status) == 0 ? status.st_mode : 0;
    } else if (S_ISREG(output->mode) && ftruncate(output->descriptor, 0) != 0) {
        output->error = errno;
    }
}

static bool await_room(Output *output) {
    for (int ticks = 0; ticks < PATIENT_TICKS; ticks = output->is_urgent() ? ticks + 1 : 0)
        if (poll(&(struct pollfd){output->descriptor, POLLOUT, 0}, 1, TICK_MILLISECONDS) > 0) return true;
    output->abandoned = true;
    errno = ETIMEDOUT;
    return false;
}

// The SIGXFSZ that a write may raise is no business of the guest's.
static ssize_t write_quietly(int descriptor, const char *data, size_t size) {
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &only, &before);
    ssize_t written = write(descriptor, data, size);
    int error = errno;
    if (written < 0) sigtimedwait(&only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return written;
}

static ssize_t write_some(Output *output, const char *data, size_t size) {
    if (S_ISREG(output->mode) || output->descriptor < 0) return write_quietly(output->descriptor, data, size);
    // That is all the room that a poll promises.
    return await_room(output) ? write(output->descriptor, data, size < PIPE_BUF ? size : PIPE_BUF) : -1;
}

static ssize_t write_all(void *cookie, const char *data, size_t size) {
    Output *output = cookie;
    if (output->error || is_inherited(output)) return (ssize_t)size;
    if (!output->begun) begin(output);
    for (size_t done = 0; done < size && !output->error;) {
        ssize_t written = write_some(output, data + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR && errno != EAGAIN)
            output->error = errno;
    }
    if (output->error && !output->abandoned && output->interrupts) host_interrupt(output->interrupts);
    return (ssize_t)size;
}

static bool explain(const Output *output, Failure *failure) {
    bool keeps = output->folder >= 0 && faccessat(output->folder, output->name, F_OK, 0) == 0;
    return fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s%s", output->path,
                output->abandoned ? "nothing reads it, and the run has to end" : strerror(output->error),
                keeps ? "; the earlier file is unchanged" : "");
}

bool output_flush(Output *output, Failure *failure) {
    fflush(output->stream);
    return !output->error || explain(output, failure);
}

// Opening.

// A named pipe cannot be opened until it has a reader. Gives errno, or 0.
static int open_existing(Output *output) {
    struct stat status;
    while ((output->descriptor = open(output->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0) {
        int error = errno;
        if (error != ENXIO || stat(output->path, &status) != 0 || !S_ISFIFO(status.st_mode)) return error;
        if ((output->abandoned = output->is_urgent())) return error;
        poll(NULL, 0, TICK_MILLISECONDS);
    }
    if (fstat(output->descriptor, &status) == 0) output->mode = status.st_mode;
    return 0;
}

// Not a file that somebody holds open, one that is mounted by itself or another user's, or a link that leads nowhere.
static bool is_replaceable(const char *path, const char *target) {
    struct statx status;
    if (!strncmp(path, "/dev/fd/", strlen("/dev/fd/")) || !strncmp(path, "/proc/", strlen("/proc/"))) return false;
    if (statx(AT_FDCWD, target, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID, &status) != 0) return errno == ENOENT;
    return S_ISREG(status.stx_mode) && status.stx_uid == geteuid() && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

// False if the file has to be written in place.
static bool plan_draft(Output *output) {
    char target[PATH_MAX];
    if (!realpath(output->path, target)) snprintf(target, sizeof target, "%s", output->path);
    const char *name = strrchr(target, '/') ? strrchr(target, '/') + 1 : target;
    if (!*name || strlen(name) > NAME_MAX || !is_replaceable(output->path, target)) return false;
    stpcpy(output->name, name);
    snprintf(output->draft, sizeof output->draft, "%.200s.%08x.part", output->name, arc4random());
    output->folder = open(dirname(target), O_PATH | O_DIRECTORY | O_CLOEXEC);
    int trial = output->folder < 0 ? -1 : create_draft(output);
    if (trial >= 0) {
        close(trial);
        unlinkat(output->folder, output->draft, 0);
        return true;
    }
    if (errno != EACCES && errno != EPERM && errno != EROFS) output->error = errno;
    if (output->folder >= 0) close(output->folder);
    output->folder = -1;
    return false;
}

static void open_file(Output *output) {
    int error = open_existing(output);
    if (error != ENOENT) output->error = error;
    if (output->error || (output->descriptor >= 0 && !S_ISREG(output->mode))) return;
    if (plan_draft(output)) {
        if (output->descriptor >= 0) close(output->descriptor);
        output->descriptor = -1;
    } else if (!output->error && output->descriptor < 0) {
        output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        output->mode = S_IFREG;
        if (output->descriptor < 0) output->error = errno;
    }
}

// Gives `done`.
static bool release(Output *output, bool done) {
    if (output->owner && output->descriptor >= 0) close(output->descriptor);
    if (output->folder >= 0) close(output->folder);
    return done;
}

static bool open_stream(Output *output, Failure *failure) {
    if (!output->error) output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    if (!output->error && !output->stream) output->error = errno;
    if (output->error) return release(output, explain(output, failure));
    if (output->borrowed) setvbuf(output->stream, NULL, _IOLBF, 0); // whole lines, since others write there too
    return true;
}

bool output_open(Output *output, const char *path, Urgency *is_urgent, Failure *failure) {
    int standard = standard_stream_at(path); // opening it anew would write over what the guest prints there
    *output =
        (Output){.path = path, .is_urgent = is_urgent, .folder = -1, .owner = getpid(), .borrowed = standard >= 0};
    if (!outputs_are_safe(&path, 1, NULL, failure)) return false;
    if (!output->borrowed)
        open_file(output);
    else if ((output->descriptor = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        output->error = errno;
    return open_stream(output, failure);
}

bool output_adopt(Output *output, int descriptor, const char *name, Urgency *is_urgent, Failure *failure) {
    *output = (Output){.path = name, .is_urgent = is_urgent, .descriptor = descriptor, .folder = -1, .borrowed = true};
    return open_stream(output, failure);
}

void output_skip_draft(Output *output) {
    if (output->folder < 0 || output->mode) return;
    memcpy(output->draft, output->name, sizeof output->name);
    begin(output);
}

// Closing.

static void publish(Output *output) {
    if (!output->begun) begin(output);
    // Some file systems report a full disk only when a descriptor is closed.
    if (!output->error && close(fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0)) != 0 && errno != EBADF)
        output->error = errno;
    if (!output->error && output->folder >= 0 && renameat(output->folder, output->draft, output->folder, output->name))
        output->error = errno;
}

bool output_share(Output *output, Failure *failure) {
    fflush(output->stream);
    publish(output);
    if (output->error) return explain(output, failure);
    if (output->folder >= 0) close(output->folder);
    output->folder = -1;
    output->owner = 0;
    return true;
}

static void discard(Output *output) {
    if (!output->begun || output->borrowed || output->descriptor < 0) return;
    if (output->folder >= 0)
        unlinkat(output->folder, output->draft, 0);
    else if (S_ISREG(output->mode) && ftruncate(output->descriptor, 0) != 0 && !output->error)
        output->error = errno;
}

bool output_close(Output *output, bool whole, Failure *failure) {
    if (!output->stream) return true;
    if (!whole && !output->borrowed) __fpurge(output->stream);
    fclose(output->stream);
    output->stream = NULL;
    if (is_inherited(output)) return release(output, true);
    if (whole) publish(output);
    if (output->error || !whole) discard(output);
    return release(output, !output->error || explain(output, failure));
}
