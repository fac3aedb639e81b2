#include "sim/host/waiting.h"

#include "sim/host/descriptors.h"
#include "sim/host/sockets.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHORT_PAUSE_MILLISECONDS = 250 };

bool signal_pipe_open(Host *host) { return pipe2(host->signal_pipe, O_CLOEXEC | O_NONBLOCK) == 0; }

// From the deadline on, SIGCONT comes again and again. It wakes a process that its guest has stopped, and interrupts a
// call that waits after all, as when another process empties a pipe between our poll and our read.
bool alarm_start(Host *host) {
    if (!host->deadline || !host->owns_process) return true;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct itimerspec times = {
        .it_value = {(time_t)(host->deadline / NANOSECONDS), (long)(host->deadline % NANOSECONDS)},
        .it_interval = {.tv_nsec = SHORT_PAUSE_MILLISECONDS * 1000000L}};
    host->has_alarm = timer_create(CLOCK_MONOTONIC, &event, &host->alarm) == 0;
    return host->has_alarm && timer_settime(host->alarm, TIMER_ABSTIME, &times, NULL) == 0;
}

int64_t signal_pipe_take(Host *host, HostSignal *signal) {
    while (host->has_signals) {
        host->has_signals = false;
        if (read(host->signal_pipe[0], signal, sizeof *signal) <= 0) continue;
        host->has_signals = true;
        if (signal->number) return sizeof *signal;
    }
    return 0;
}

static bool can_wait(Descriptor *descriptor) {
    struct stat status;
    if (descriptor->pace == PACE_UNKNOWN && fstat(descriptor->host, &status) == 0) {
        descriptor->pace = S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? PACE_IMMEDIATE : PACE_OUTSIDE;
        descriptor->pipe = S_ISFIFO(status.st_mode);
        descriptor->socket = S_ISSOCK(status.st_mode);
    }
    return descriptor->pace != PACE_IMMEDIATE;
}

// A read could tell an empty FIFO with a writer from one without, but would take any data. tee leaves it.
bool fifo_awaits_writer(Descriptor *descriptor) {
    int spare[2];
    if (!can_wait(descriptor) || !descriptor->pipe || poll(&(struct pollfd){descriptor->host, POLLIN, 0}, 1, 0) > 0 ||
        pipe2(spare, O_CLOEXEC) != 0)
        return false;
    bool awaits = tee(descriptor->host, spare[1], 1, SPLICE_F_NONBLOCK) == 0;
    close_pair(spare);
    return awaits;
}

static bool is_ready(Descriptor *descriptor, short events) {
    int milliseconds = descriptor->pace == PACE_STEADIED ? SHORT_PAUSE_MILLISECONDS : 0;
    bool ready = poll(&(struct pollfd){descriptor->host, events, 0}, 1, milliseconds) > 0;
    if (descriptor->pace >= PACE_STEADIED) descriptor->pace = ready ? PACE_STEADIED : PACE_STALLED;
    return ready;
}

static int64_t read_steadily(const Host *host, Descriptor *descriptor, char *buffer, size_t size) {
    int64_t done = or_errno(read(descriptor->host, buffer, size));
    while (descriptor->pace == PACE_STEADIED && done > 0 && (size_t)done < size && !deadline_passed(host) &&
           is_ready(descriptor, POLLIN)) {
        ssize_t more = read(descriptor->host, buffer + done, size - done);
        if (more <= 0) break;
        done += more;
    }
    return done;
}

// A poll promises a counter only room for 1 more. It is the guest's own, so its O_NONBLOCK can be borrowed.
static int64_t write_now(const Descriptor *descriptor, const void *bytes, size_t size) {
    int flags = descriptor->counter ? fcntl(descriptor->host, F_GETFL) : O_NONBLOCK;
    if (flags & O_NONBLOCK) return or_errno(write(descriptor->host, bytes, size));
    fcntl(descriptor->host, F_SETFL, flags | O_NONBLOCK);
    int64_t result = or_errno(write(descriptor->host, bytes, size));
    fcntl(descriptor->host, F_SETFL, flags);
    return result == -EAGAIN ? HOST_NOT_READY : result;
}

// A poll calls a pipe full once its last page is begun. Only a write can tell, so it is made through a second opening
// of the pipe, which does not wait.
static int64_t write_to_pipe(const Descriptor *descriptor, int flags, const HostArg *buffer) {
    int own = open(descriptor_path(descriptor->host).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (own < 0) return -EAGAIN;
    if (flags & O_DIRECT) fcntl(own, F_SETFL, O_NONBLOCK | O_DIRECT);
    int64_t result = or_errno(write(own, buffer->data, buffer->number));
    close(own);
    return result;
}

// O_NONBLOCK is shared with other processes, so it cannot be borrowed. A poll tells whether a transfer would wait.
static int64_t transfer_with_care(const Host *host, Descriptor *descriptor, const HostArg *buffer, short events) {
    bool writing = events == POLLOUT, ready = is_ready(descriptor, events);
    size_t size = buffer->number;
    if (!ready || (writing && descriptor->pipe && size > PIPE_BUF)) {
        int flags = fcntl(descriptor->host, F_GETFL);
        if ((flags & O_ACCMODE) == (writing ? O_RDONLY : O_WRONLY)) return -EBADF;
        int64_t result = writing && descriptor->pipe ? write_to_pipe(descriptor, flags, buffer) : -EAGAIN;
        if (result != -EAGAIN) return result;
        if (!(flags & O_NONBLOCK) && !(ready && is_ready(descriptor, events))) return HOST_NOT_READY;
    }
    return writing ? write_now(descriptor, buffer->data, size < PIPE_BUF ? size : PIPE_BUF) // all that a poll promises
                   : read_steadily(host, descriptor, buffer->data, size);
}

int64_t transfer_if_ready(Host *host, int64_t number, const HostArg *buffer) {
    Descriptor *descriptor = descriptor_find(host, number);
    if (!descriptor) return -EBADF;
    bool writing = buffer->kind == HOST_ARG_IN;
    short events = writing ? POLLOUT : POLLIN;
    int64_t result;
    if (!can_wait(descriptor) || (!buffer->number && !(writing && descriptor->socket)))
        result = or_errno((writing ? write(descriptor->host, buffer->data, buffer->number)
                                   : read(descriptor->host, buffer->data, buffer->number)));
    else if (deadline_passed(host)) // a slow reader could keep one call going for ever
        return HOST_NOT_READY;
    else if (writing && descriptor->socket) // a message must stay whole
        return socket_send(host, descriptor, buffer, 0, NULL);
    else
        result = transfer_with_care(host, descriptor, buffer, events);
    if (result != HOST_NOT_READY && result != -EINTR) return result;
    descriptor->watched = (short)(descriptor->watched | events);
    return HOST_NOT_READY;
}

int64_t poll_now(Host *host, struct pollfd *files, size_t count) {
    if (count > (size_t)host->descriptor_limit) return -EINVAL;
    struct pollfd own[count + 1];
    for (size_t i = 0; i < count; i++) {
        const Descriptor *descriptor = descriptor_find(host, files[i].fd);
        int closed = files[i].fd < 0 ? -1 : INT_MAX;
        own[i] = (struct pollfd){descriptor ? descriptor->host : closed, files[i].events, 0};
    }
    int64_t ready = or_errno(TEMP_FAILURE_RETRY(poll(own, count, 0)));
    for (size_t i = 0; i < count; i++) {
        files[i].revents = own[i].revents;
        Descriptor *descriptor = descriptor_find(host, files[i].fd);
        if (ready == 0 && descriptor) descriptor->watched = (short)(descriptor->watched | files[i].events | POLLHUP);
    }
    return ready;
}

int64_t sleep_until_woken(Host *host, int64_t nanoseconds) {
    struct pollfd files[host->descriptor_end + 1];
    files[0] = (struct pollfd){host->signal_pipe[0], POLLIN, 0};
    size_t count = 1;
    bool hopeless = nanoseconds == HOST_SLEEP_FOR_FILES;
    for (Descriptor *descriptor = host->descriptors; descriptor < host->descriptors + host->descriptor_end;
         descriptor++) {
        if (!descriptor->open || !descriptor->watched) continue;
        files[count++] = (struct pollfd){descriptor->host, descriptor->watched, 0};
        hopeless &= descriptor->pace == PACE_GUEST;
    }
    int64_t limit = hopeless ? 0 : nanoseconds;
    if (host->deadline) {
        int64_t left = (int64_t)host->deadline - host_nanoseconds(CLOCK_MONOTONIC);
        if (limit < 0 || left < limit) limit = left > 0 ? left : 0;
    }
    run_lock_leave(&host->run_lock);
    struct timespec time = {limit / NANOSECONDS, limit % NANOSECONDS};
    if (ppoll(files, count, limit < 0 ? NULL : &time, NULL) != 0) return 1;
    return hopeless ? -EDEADLK : limit != nanoseconds;
}
