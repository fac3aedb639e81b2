// A lock that a process and all that it forks have in common. Those that share memory hold it while they run, since a
// locked load and store are only atomic when nothing else runs between them.
#include "sim/host/private.h"

#include <sys/mman.h>
#include <time.h>

// A holder that has been stopped must not stop the rest.
enum { PATIENCE_SECONDS = 1 };

bool turns_prepare(Turns *turns) {
    if (turns->lock) return true;
    void *page = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT); // this kind passes straight to whoever waits
    pthread_mutex_init(turns->lock = page, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return true;
}

void turns_leave(Turns *turns) {
    if (turns->held) pthread_mutex_unlock(turns->lock);
    turns->held = false;
}

void turns_take_next(Turns *turns) {
    if (!turns->lock) return;
    turns_leave(turns);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += turns->stalled ? 0 : PATIENCE_SECONDS;
    int error = pthread_mutex_timedlock(turns->lock, &deadline);
    if (error == EOWNERDEAD) error = pthread_mutex_consistent(turns->lock);
    turns->held = !error;
    turns->stalled = error;
}

void turns_release(Turns *turns) {
    turns_leave(turns);
    if (turns->lock) munmap(turns->lock, sizeof(pthread_mutex_t));
}
