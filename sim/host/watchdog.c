#include "sim/host/watchdog.h"

#include "sim/host/process_status.h"
#include "base/host_clock.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The top bit tells it from any limit that somebody has chosen, and the clear one below from RLIM_INFINITY.
uint64_t watchdog_mark(uint64_t deadline) { return 1ULL << 63 | (uint64_t)getpid() << 40 | deadline % (1ULL << 40); }

static bool is_marked(pid_t process, uint64_t mark) {
    struct rlimit limit;
    return process > 0 && process != getpid() && prlimit(process, RLIMIT_LOCKS, NULL, &limit) == 0 &&
           limit.rlim_cur == mark;
}

// Sends the signal to all marked processes, and gives one that was alive, or 0.
static pid_t sweep(uint64_t mark, int signal) {
    pid_t alive = 0;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!is_marked(process, mark)) continue;
        if (process_status(process).state != 'Z') alive = process;
        kill(process, signal);
    }
    if (all) closedir(all);
    return alive;
}

// Gives the time that is left then.
static int64_t await_end(pid_t process, uint64_t deadline) {
    int64_t left = (int64_t)deadline - host_nanoseconds(CLOCK_MONOTONIC);
    if (left <= 0) return left;
    struct pollfd handle = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0};
    if (handle.fd < 0 && left > NANOSECONDS) left = NANOSECONDS;
    ppoll(&handle, 1, &(struct timespec){left / NANOSECONDS, left % NANOSECONDS}, NULL);
    if (handle.fd >= 0) close(handle.fd);
    return (int64_t)deadline - host_nanoseconds(CLOCK_MONOTONIC);
}

static _Noreturn void watch(pid_t first, uint64_t mark, uint64_t deadline) {
    enum { DYING_MICROSECONDS = 10000 };
    closefrom(0);
    for (pid_t process = first; await_end(process, deadline) > 0;) {
        bool first_lives = kill(first, 0) == 0 && process_status(first).state != 'Z';
        if (process != first || !first_lives) process = sweep(mark, 0);
        if (!process) _exit(0);
    }
    while (sweep(mark, SIGKILL)) usleep(DYING_MICROSECONDS);
    if (is_marked(first, mark)) kill(first, SIGKILL); // where /proc does not list it
    _exit(0);
}

// It is a grandchild in a session of its own, so that the program neither waits for it nor signals it.
bool watchdog_start(uint64_t deadline) {
    pid_t first = getpid();
    uint64_t mark = watchdog_mark(deadline);
    pid_t child = fork();
    if (child == 0) {
        setsid();
        child = fork();
        if (child == 0) watch(first, mark, deadline);
        _exit(child < 0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
