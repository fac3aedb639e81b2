#include "sim/host/run_lock.h"

#include "sim/host/process_status.h"
#include "base/host_clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CHECK_INTERVAL = NANOSECONDS / 20 };

typedef struct SharedMutex {
    pthread_mutex_t mutex;
    _Atomic pid_t holder;
} SharedMutex;

bool run_lock_prepare(RunLock *lock) {
    if (lock->shared) return true;
    void *page = mmap(NULL, sizeof(SharedMutex), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT); // this kind passes straight to whoever waits
    lock->shared = page;
    pthread_mutex_init(&lock->shared->mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return true;
}

void run_lock_leave(RunLock *lock) {
    if (lock->held) pthread_mutex_unlock(&lock->shared->mutex);
    lock->held = false;
}

static bool is_stopped(pid_t process) { return process_status(process).state == 'T'; }

static int lock_within(SharedMutex *shared, int64_t nanoseconds) {
    int64_t deadline = host_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    int error =
        pthread_mutex_timedlock(&shared->mutex, &(struct timespec){deadline / NANOSECONDS, deadline % NANOSECONDS});
    return error == EOWNERDEAD ? pthread_mutex_consistent(&shared->mutex) : error;
}

// A holder that a signal has stopped must not stop the rest, so they go on without it.
bool run_lock_take(RunLock *lock) {
    if (!lock->shared) return false;
    run_lock_leave(lock);
    int error = lock_within(lock->shared, lock->stalled ? 0 : CHECK_INTERVAL);
    while (error == ETIMEDOUT && !is_stopped(lock->shared->holder)) error = lock_within(lock->shared, CHECK_INTERVAL);
    lock->held = !error;
    lock->stalled = error;
    return !lock->held || atomic_exchange(&lock->shared->holder, getpid()) != getpid();
}

void run_lock_release(RunLock *lock) {
    run_lock_leave(lock);
    if (lock->shared) munmap(lock->shared, sizeof(SharedMutex));
}
