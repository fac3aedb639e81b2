// A guest's child is a copy of the whole simulator, and a guest that executes a host program gives the process up.
#include "sim/host/private.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int64_t process_fork(Host *host) {
    if (!turns_prepare(&host->turns)) return -ENOMEM;
    turns_leave(&host->turns);
    // No signal may reach the child while it still has its parent's mailbox.
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    fflush(NULL);
    int64_t child = or_errno(fork());
    if (child == 0) {
        mailbox_close(host);
        mailbox_open(host); // cannot fail for want of the two descriptors just freed
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    for (int number = 0; child >= 0 && number < host->descriptor_end; number++)
        if (host->descriptors[number].pace == PACE_GUEST) host->descriptors[number].pace = PACE_OUTSIDE;
    return child;
}

// What execve is about to change in the process, in case it fails.
typedef struct Undo {
    int directory;
    struct {
        int copy, flags;
    } descriptors[HOST_MAX_DESCRIPTORS];
    struct sigaction actions[NSIG];
    sigset_t mask;
} Undo;

static int slots_to_lend(const Host *host) {
    int end = STDERR_FILENO + 1;
    for (int number = 0; number < host->descriptor_end; number++) {
        const Descriptor *descriptor = &host->descriptors[number];
        int highest = descriptor->host > number ? descriptor->host : number;
        if (descriptor->open && highest >= end && highest < HOST_MAX_DESCRIPTORS) end = highest + 1;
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
        const Descriptor *descriptor = &host->descriptors[number];
        if (!descriptor->open || descriptor->close_on_exec)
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

int64_t process_execute(Host *host, int directory, const char *path, char **argv, char **envp, uint64_t ignored,
                        uint64_t blocked) {
    Undo *undo = calloc(1, sizeof *undo);
    if (!undo) return -ENOMEM;
    fflush(NULL);
    int end = slots_to_lend(host);
    undo->directory = open(".", O_PATH | O_CLOEXEC);
    bool own_directory = directory == host->directory;
    int start = own_directory ? AT_FDCWD : fcntl(directory, F_DUPFD_CLOEXEC, end);
    int64_t result = host->directory == AT_FDCWD ? 0 : or_errno(fchdir(host->directory));
    if (result == 0) {
        lend_signals(ignored, blocked, undo);
        lend_descriptors(host, end, undo);
        result = or_errno(syscall(SYS_execveat, start, path, argv, envp, 0));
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
