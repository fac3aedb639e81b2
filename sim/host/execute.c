#include "sim/host/execute.h"

#include "sim/host/descriptors.h"
#include "sim/host/processes.h"
#include "sim/host/spare_tables.h"
#include "sim/host/watchdog.h"
#include "base/failure.h"
#include "base/record_locks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// What execve is about to change in the process, in case it fails.
typedef struct Undo {
    int directory;
    struct sigaction actions[NSIG];
    sigset_t mask;
    uint64_t limits[RLIM_NLIMITS];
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

// The watchdog's mark takes the place of the guest's limit on locks.
static bool lends_limit(const Host *host, int resource) {
    return host->limits_set >> resource & 1 && !(host->deadline && resource == RLIMIT_LOCKS);
}

static void lend_limits(const Host *host, Undo *undo) {
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (lends_limit(host, resource)) undo->limits[resource] = process_set_limit(resource, host->limits[resource]);
}

static void reclaim_limits(const Host *host, const Undo *undo) {
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (lends_limit(host, resource)) process_set_limit(resource, undo->limits[resource]);
}

static int64_t execute_here(Host *host, const HostProgram *program) {
    const HostPath *path = program->path;
    int end = slots_to_lend(host);
    Undo *undo = calloc(1, sizeof *undo + end * sizeof *undo->descriptors);
    if (!undo) return -ENOMEM;
    undo->directory = open(".", O_PATH | O_CLOEXEC);
    bool by_descriptor = path->target >= 0, own_directory = !by_descriptor && path->directory == host->directory;
    int start = own_directory ? AT_FDCWD : fcntl(by_descriptor ? path->target : path->directory, F_DUPFD_CLOEXEC, end);
    int64_t result = host->directory == AT_FDCWD ? 0 : or_errno(fchdir(host->directory));
    if (result == 0) {
        lend_signals(program->ignored, program->blocked, undo);
        lend_descriptors(host, end, undo);
        lend_limits(host, undo);
        result = or_errno(syscall(SYS_execveat, start, by_descriptor ? "" : path->path, program->arguments,
                                  program->environment, by_descriptor ? AT_EMPTY_PATH : 0));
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

static int64_t execute_in_time(Host *host, const HostProgram *program) {
    if (!host->deadline) return execute_here(host, program);
    uint64_t unmarked = process_set_limit(RLIMIT_LOCKS, watchdog_mark(host->deadline));
    host->watched = host->watched || watchdog_start(host->deadline);
    int64_t result = host->watched && !deadline_passed(host) ? execute_here(host, program) : -EAGAIN;
    process_set_limit(RLIMIT_LOCKS, unmarked);
    return result;
}

static _Noreturn void end_like(Host *host, int status) {
    if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    if (number == SIGKILL && deadline_passed(host)) {
        host_notice(host, "timed out in a host program that the program executed");
        fflush(NULL);
        _exit(FAILURE_LIMIT);
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}

// What a terminal sends reaches the whole group, and so the program too.
static bool is_passed_on(const siginfo_t *info, pid_t program) {
    if (info->si_code == SI_KERNEL) return info->si_signo == SIGHUP;
    return info->si_code <= 0 && info->si_code != SI_TIMER && info->si_pid != program;
}

// Keeps only the locked files, passes signals on, and stops and ends as the program does.
static _Noreturn void stand_in_for(Host *host, pid_t program, const sigset_t *all) {
    close_pair(host->vfork_channel);
    spare_tables_release(host);
    for (int number = 0; number < host->descriptor_end; number++) {
        const Descriptor *descriptor = descriptor_find(host, number);
        if (descriptor && (descriptor->close_on_exec || !has_record_lock(descriptor->host)))
            descriptor_close(host, number);
    }
    for (;;) {
        int status;
        siginfo_t info;
        bool changed = waitpid(program, &status, WNOHANG | WUNTRACED) == program;
        if (changed && !WIFSTOPPED(status)) end_like(host, status);
        if (changed) raise(SIGSTOP);
        if (deadline_passed(host)) kill(program, SIGKILL);
        if (sigtimedwait(all, &info, &(struct timespec){.tv_sec = 1}) > 0 && is_passed_on(&info, program))
            kill(program, info.si_signo);
    }
}

static int64_t execute_in_child(Host *host, const HostProgram *program, const sigset_t *all) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -errno;
    int64_t child = or_errno(fork()), result = child;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        host->watched = false;
        int report = fcntl(ends[1], F_DUPFD_CLOEXEC, slots_to_lend(host));
        result = report < 0 ? -errno : execute_in_time(host, program);
        _exit(write(report < 0 ? ends[1] : report, &result, sizeof result) < 0);
    }
    close(ends[1]);
    bool failed = child < 0 || read(ends[0], &result, sizeof result) > 0;
    close(ends[0]);
    if (!failed) stand_in_for(host, (pid_t)child, all);
    if (child > 0) waitpid((pid_t)child, NULL, 0);
    // The guest is not to hear of that child.
    siginfo_t info;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGCHLD);
    if (sigtimedwait(&only, &info, &(struct timespec){0}) > 0 && info.si_pid != child)
        syscall(SYS_rt_sigqueueinfo, getpid(), SIGCHLD, &info);
    return result;
}

static bool may_hold_record_lock(const Host *host) {
    for (int number = 0; host->may_lock && number < host->descriptor_end; number++)
        if (host->descriptors[number].open && has_record_lock(host->descriptors[number].host)) return true;
    return false;
}

// The program runs in a child if the process has to stay: to give the status of a timeout, or to keep its record locks,
// which would go when descriptors are moved to the guest's numbers.
int64_t execute_host_program(Host *host, const HostProgram *program) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    fflush(NULL);
    run_lock_leave(&host->run_lock);
    bool stays = (host->deadline && !host->forked) || may_hold_record_lock(host);
    int64_t result = stays ? execute_in_child(host, program, &all) : execute_in_time(host, program);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return result;
}
