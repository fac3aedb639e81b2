#include "sim/host/processes.h"

#include "sim/host/process_table.h"
#include "sim/host/waiting.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int64_t process_fork(Host *host) {
    if (!run_lock_prepare(&host->run_lock) || (host->disk && !run_lock_prepare(&host->disk_lock))) return -ENOMEM;
    run_lock_leave(&host->run_lock);
    // No signal may reach the child while it still has its parent's signal pipe.
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    fflush(NULL);
    int64_t child = process_table_fork(host);
    if (child == 0) {
        host->forked = true;
        host->watched = host->may_lock = false;
        close_pair(host->signal_pipe);
        signal_pipe_open(host); // cannot fail for want of the two descriptors just freed
        alarm_start(host);      // without it, the limit still ends all but a stopped process
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    for (int number = 0; child >= 0 && number < host->descriptor_end; number++)
        if (host->descriptors[number].pace == PACE_GUEST) host->descriptors[number].pace = PACE_OUTSIDE;
    return child;
}

// The kernel decides, since it spares a process group that nothing could continue.
void process_stop(Host *host, int signal) {
    struct sigaction old;
    run_lock_leave(&host->run_lock);
    bool changed = sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, &old) == 0;
    raise(signal);
    if (changed) sigaction(signal, &old, NULL);
}

uint64_t process_set_limit(int resource, uint64_t soft) {
    struct rlimit old = {0};
    getrlimit(resource, &old);
    setrlimit(resource, &(struct rlimit){soft < old.rlim_max ? soft : old.rlim_max, old.rlim_max});
    return old.rlim_cur;
}
