#include "sim/host/process_table.h"

#include "sim/host/process_status.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

// A member is a process's number below its time of birth, since a number may pass to a stranger.
#define VACANT 0
#define EXPECTED UINT64_MAX

static uint64_t identity_of(pid_t process) {
    if (process <= 0 || (kill(process, 0) != 0 && errno == ESRCH)) return VACANT;
    return (uint64_t)process_status(process).start_time << 32 | (uint32_t)process;
}

static bool exists(uint64_t member) { return member != VACANT && identity_of((pid_t)member) == member; }

static size_t table_bytes(const ProcessTable *table) { return table->size * (sizeof(uint64_t) + sizeof(Notes)); }

static bool create_table(Host *host) {
    ProcessTable *table = &host->processes;
    if (host->sandbox && table->lifeline[0] < 0 && pipe2(table->lifeline, O_CLOEXEC) != 0) return false;
    void *members = mmap(NULL, table_bytes(table), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (members == MAP_FAILED) return false;
    table->members = members;
    table->notes = (Notes *)(table->members + table->size);
    table->members[0] = identity_of(getpid());
    return true;
}

void process_table_release(ProcessTable *table) {
    if (table->members) munmap((void *)table->members, table_bytes(table));
    close_pair(table->lifeline);
}

// A process keeps its slot until it has been waited for. Those that are gone are only looked for when room is needed.
static _Atomic uint64_t *reserve_slot(ProcessTable *table) {
    for (int round = 0; round < 2; round++) {
        for (_Atomic uint64_t *slot = table->members; slot < table->members + table->size; slot++) {
            uint64_t member = *slot;
            if (round == 1 && member != EXPECTED && !exists(member))
                atomic_compare_exchange_strong(slot, &member, VACANT);
        }
        for (_Atomic uint64_t *slot = table->members; slot < table->members + table->size; slot++)
            if (atomic_compare_exchange_strong(slot, &(uint64_t){VACANT}, EXPECTED)) return slot;
    }
    return NULL;
}

// Only the first process can write to the lifeline, so however it ends, the kernel kills all that listen there. Each
// needs the pipe opened anew, since an open file signals one owner.
static void tie_to_lifeline(int lifeline[2]) {
    int own = open(descriptor_path(lifeline[0]).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool tied = own >= 0 && fcntl(own, F_SETOWN, getpid()) == 0 && fcntl(own, F_SETSIG, SIGKILL) == 0 &&
                fcntl(own, F_SETFL, O_ASYNC | O_NONBLOCK) == 0;
    close_pair(lifeline);
    lifeline[0] = own;
    if (!tied || read(own, &(char){0}, 1) == 0) raise(SIGKILL);
}

// The parent goes on only when the child is tied and listed, so that nothing can stop the child before.
int64_t process_table_fork(Host *host) {
    ProcessTable *table = &host->processes;
    if (!table->members && !create_table(host)) return -ENOMEM;
    _Atomic uint64_t *slot = reserve_slot(table);
    if (!slot) {
        host_notice(host, "the program has reached the limit of %u processes; to allow more, add: --max-processes=N",
                    table->size);
        return -EAGAIN;
    }
    Notes *notes = &table->notes[slot - table->members];
    notes->blocker = notes->will_bytes = 0;
    int ready[2] = {-1, -1};
    int64_t child = host->sandbox && pipe2(ready, O_CLOEXEC) != 0 ? -EAGAIN : or_errno(fork());
    if (ready[1] >= 0 && child != 0) {
        close(ready[1]);
        ready[1] = -1;
        TEMP_FAILURE_RETRY(read(ready[0], &(char){0}, 1));
    } else if (ready[1] >= 0) {
        close(ready[0]);
        ready[0] = -1;
        tie_to_lifeline(table->lifeline);
    }
    atomic_compare_exchange_strong(slot, &(uint64_t){EXPECTED}, identity_of(child ? (pid_t)child : getpid()));
    if (child == 0) table->own = slot - table->members;
    close_pair(ready);
    return child;
}

bool process_table_has(const Host *host, int process) {
    const ProcessTable *table = &host->processes;
    if (process == getpid()) return true;
    for (unsigned i = 0; table->members && i < table->size; i++)
        if ((pid_t)table->members[i] == process && exists(table->members[i])) return true;
    return false;
}

bool process_table_has_group(const Host *host, int group) {
    const ProcessTable *table = &host->processes;
    if (group == getpgrp()) return true;
    for (unsigned i = 0; table->members && i < table->size; i++) {
        pid_t process = (pid_t)table->members[i];
        if (process > 0 && getpgid(process) == group && exists(table->members[i])) return true;
    }
    return false;
}

// The process is held while it is checked, so that its number cannot change hands.
static int signal_member(const Host *host, pid_t process, int signal, const siginfo_t *info) {
    int handle = (int)syscall(SYS_pidfd_open, process, 0);
    if (handle < 0) return errno == EMFILE || errno == ENFILE ? -EAGAIN : -ESRCH;
    int result = -ESRCH;
    if (process_table_has(host, process))
        result = (int)or_errno(syscall(SYS_pidfd_send_signal, handle, signal, info, 0));
    close(handle);
    return result;
}

int process_table_signal(const Host *host, int target, int signal, const void *info) {
    if (target > 0) return signal_member(host, target, signal, info);
    const ProcessTable *table = &host->processes;
    int64_t group = target ? -(int64_t)target : getpgrp();
    int result = -ESRCH;
    for (unsigned i = 0; table->members && i < table->size; i++) {
        pid_t process = (pid_t)table->members[i];
        if (process <= 0 || process == getpid() || !exists(table->members[i])) continue;
        if (target != -1 && getpgid(process) != group) continue;
        int outcome = signal_member(host, process, signal, info);
        if (result != 0) result = outcome;
    }
    return target != -1 && group == getpgrp() ? signal_member(host, getpid(), signal, info) : result;
}
