#include "sim/host/processes.h"

#include "sim/host/process_table.h"
#include "sim/host/spare_tables.h"
#include "sim/host/waiting.h"

#include <fcntl.h>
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
    bool limited = host->limits_set >> RLIMIT_NPROC & 1;
    uint64_t own_limit = limited ? process_set_limit(RLIMIT_NPROC, host->limits[RLIMIT_NPROC]) : 0;
    int64_t child = process_table_fork(host);
    if (limited) process_set_limit(RLIMIT_NPROC, own_limit);
    if (child == 0) {
        host->forked = true;
        host->watched = host->may_lock = false;
        spare_tables_release(host);
        close_pair(host->vfork_channel);
        close_pair(host->signal_pipe);
        signal_pipe_open(host); // cannot fail for want of the two descriptors just freed
        alarm_start(host);      // without it, the limit still ends all but a stopped process
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    for (int number = 0; child >= 0 && number < host->descriptor_end; number++)
        if (host->descriptors[number].pace == PACE_GUEST) host->descriptors[number].pace = PACE_OUTSIDE;
    return child;
}

int64_t process_vfork(Host *host) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -EAGAIN;
    int64_t child = process_fork(host);
    int kept = child == 0;
    if (child >= 0) {
        host->vfork_channel[kept] = ends[kept];
        ends[kept] = -1;
    }
    close_pair(ends);
    return child;
}

void process_tell_parent(const Host *host, const char *bytes, size_t size) {
    for (ssize_t count; size && (count = TEMP_FAILURE_RETRY(write(host->vfork_channel[1], bytes, size))) > 0;) {
        bytes += count;
        size -= count;
    }
}

// Only the signals that end a run interrupt the read, and they end the wait.
size_t process_hear_child(Host *host, char *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t count; done < size && (count = read(host->vfork_channel[0], bytes + done, size - done)) > 0;)
        done += count;
    if (done == size) return size;
    close(host->vfork_channel[0]);
    host->vfork_channel[0] = -1;
    return 0;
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
