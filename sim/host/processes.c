#include "sim/host/processes.h"

#include "sim/host/descriptors.h"
#include "sim/host/process_table.h"
#include "sim/host/waiting.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int64_t process_fork(Host *host) {
    if (!run_lock_prepare(&host->run_lock)) return -ENOMEM;
    run_lock_leave(&host->run_lock);
    // No signal may reach the child while it still has its parent's signal pipe.
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    fflush(NULL);
    int64_t child = process_table_fork(host);
    if (child == 0) {
        close_pair(host->signal_pipe);
        signal_pipe_open(host); // cannot fail for want of the two descriptors just freed
        alarm_start(host);      // without it, the limit still ends all but a stopped process
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    for (int number = 0; child >= 0 && number < host->descriptor_end; number++)
        if (host->descriptors[number].pace == PACE_GUEST) host->descriptors[number].pace = PACE_OUTSIDE;
    return child;
}

// What execve is about to change in the process, in case it fails.
typedef struct Undo {
    int directory;
    struct sigaction actions[NSIG];
    sigset_t mask;
    uint64_t file_size_limit, processor_limit;
    struct {
        int copy, flags;
    } descriptors[];
} Undo;

static int slots_to_lend(const Host *host) {
    int end = STDERR_FILENO + 1;
    for (int number = 0; number < host->descriptor_end; number++) {
        const Descriptor *descriptor = &host->descriptors[number];
        int highest = descriptor->host > number ? descriptor->host : number;
        if (descriptor->open && highest >= end) end = highest + 1;
    }
    return end;
}

// Gives the host's descriptors below `end` the guest's numbers.
static void lend_descriptors(const Host *host, int end, Undo *undo) {
    for (int number = 0; number < end; number++) {
        undo->descriptors[number].flags = fcntl(number, F_GETFD);
        undo->descriptors[number].copy = fcntl(number, F_DUPFD_CLOEXEC, end);
    }
    for (int number = 0; number < end; number++) {
        const Descriptor *descriptor = descriptor_find(host, number);
        if (!descriptor || descriptor->close_on_exec)
            fcntl(number, F_SETFD, FD_CLOEXEC);
        else
            dup2(descriptor->host < end ? undo->descriptors[descriptor->host].copy : descriptor->host, number);
    }
}

static void reclaim_descriptors(int end, const Undo *undo) {
    for (int number = 0; number < end; number++) {
        int copy = undo->descriptors[number].copy;
        if (copy >= 0) dup3(copy, number, undo->descriptors[number].flags & FD_CLOEXEC ? O_CLOEXEC : 0);
        close(copy >= 0 ? copy : number);
    }
}

static void lend_signals(uint64_t ignored, uint64_t blocked, Undo *undo) {
    sigset_t mask;
    sigemptyset(&mask);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {.sa_handler = ignored >> (signal - 1) & 1 ? SIG_IGN : SIG_DFL};
        sigaction(signal, &action, &undo->actions[signal]);
        if (blocked >> (signal - 1) & 1) sigaddset(&mask, signal);
    }
    pthread_sigmask(SIG_SETMASK, &mask, &undo->mask);
}

uint64_t process_set_limit(int resource, uint64_t soft) {
    struct rlimit old = {0};
    getrlimit(resource, &old);
    setrlimit(resource, &(struct rlimit){soft < old.rlim_max ? soft : old.rlim_max, old.rlim_max});
    return old.rlim_cur;
}

// The time limit becomes a SIGALRM, since that is the only timer that outlasts execve.
static void lend_limits(const Host *host, Undo *undo) {
    if (host->file_size_limit != RLIM_INFINITY)
        undo->file_size_limit = process_set_limit(RLIMIT_FSIZE, host->file_size_limit);
    if (host->processor_limit != RLIM_INFINITY)
        undo->processor_limit = process_set_limit(RLIMIT_CPU, host->processor_limit);
    int64_t left = (int64_t)host->deadline - host_nanoseconds(CLOCK_MONOTONIC);
    if (host->deadline) alarm(left > 0 ? left / NANOSECONDS + 1 : 1);
}

static void reclaim_limits(const Host *host, const Undo *undo) {
    if (host->file_size_limit != RLIM_INFINITY) process_set_limit(RLIMIT_FSIZE, undo->file_size_limit);
    if (host->processor_limit != RLIM_INFINITY) process_set_limit(RLIMIT_CPU, undo->processor_limit);
    if (host->deadline) alarm(0);
}

int64_t process_execute(Host *host, const HostPath *path, char **argv, char **envp, uint64_t ignored,
                        uint64_t blocked) {
    int end = slots_to_lend(host);
    Undo *undo = calloc(1, sizeof *undo + end * sizeof *undo->descriptors);
    if (!undo) return -ENOMEM;
    fflush(NULL);
    undo->directory = open(".", O_PATH | O_CLOEXEC);
    bool by_descriptor = path->target >= 0, own_directory = !by_descriptor && path->directory == host->directory;
    int start = own_directory ? AT_FDCWD : fcntl(by_descriptor ? path->target : path->directory, F_DUPFD_CLOEXEC, end);
    int64_t result = host->directory == AT_FDCWD ? 0 : or_errno(fchdir(host->directory));
    if (result == 0) {
        lend_signals(ignored, blocked, undo);
        lend_descriptors(host, end, undo);
        lend_limits(host, undo);
        result = or_errno(syscall(SYS_execveat, start, by_descriptor ? "" : path->path, argv, envp,
                                  by_descriptor ? AT_EMPTY_PATH : 0));
        reclaim_limits(host, undo);
        reclaim_descriptors(end, undo);
        for (int signal = 1; signal < NSIG; signal++) sigaction(signal, &undo->actions[signal], NULL);
        pthread_sigmask(SIG_SETMASK, &undo->mask, NULL);
        if (host->directory != AT_FDCWD && fchdir(undo->directory) != 0) result = -errno;
    }
    if (!own_directory) close(start);
    close(undo->directory);
    free(undo);
    return result;
}
