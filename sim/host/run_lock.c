// A lock that a process and all that it forks have in common. Those that share memory hold it while they run, since a
// locked load and store are only atomic when nothing else runs between them.
#include "sim/host/paths.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE = NANOSECONDS / 20 };

typedef struct TurnLock {
    pthread_mutex_t mutex;
    _Atomic pid_t holder;
} TurnLock;

bool turns_prepare(Turns *turns) {
    if (turns->lock) return true;
    void *page = mmap(NULL, sizeof(TurnLock), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT); // this kind passes straight to whoever waits
    turns->lock = page;
    pthread_mutex_init(&turns->lock->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return true;
}

void turns_leave(Turns *turns) {
    if (turns->held) pthread_mutex_unlock(&turns->lock->mutex);
    turns->held = false;
}

static bool is_stopped(pid_t process) { return procfs_status(process).state == 'T'; }

static int lock_within(TurnLock *lock, int64_t nanoseconds) {
    int64_t deadline = host_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    int error =
        pthread_mutex_timedlock(&lock->mutex, &(struct timespec){deadline / NANOSECONDS, deadline % NANOSECONDS});
    return error == EOWNERDEAD ? pthread_mutex_consistent(&lock->mutex) : error;
}

// A holder that a signal has stopped must not stop the rest, so they go on without it.
void turns_take_next(Turns *turns) {
    if (!turns->lock) return;
    turns_leave(turns);
    int error = lock_within(turns->lock, turns->stalled ? 0 : PATIENCE);
    while (error == ETIMEDOUT && !is_stopped(turns->lock->holder)) error = lock_within(turns->lock, PATIENCE);
    turns->held = !error;
    turns->stalled = error;
    if (turns->held) turns->lock->holder = getpid();
}

void turns_release(Turns *turns) {
    turns_leave(turns);
    if (turns->lock) munmap(turns->lock, sizeof(TurnLock));
}
