// The threads of examples/standalone/runtime.h, for a program that includes that header.
#include "examples/standalone/supervisor.h"
#include "toolchain/runtime/standalone/standalone.h"

#include <pthread.h>
#include <stdlib.h>

extern unsigned __wanted_thread[THREADS];
extern char STACK_BYTES[];

static struct Job {
    void (*function)(void *argument);
    void *argument;
} jobs[THREADS];

static void *run_job(void *job) {
    ((struct Job *)job)->function(((struct Job *)job)->argument);
    return NULL;
}

void thread_start(unsigned thread, void (*function)(void *argument), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    jobs[thread] = (struct Job){function, argument};
    __wanted_thread[READ_SYSTEM(htid)] = thread;
    if (pthread_create(&(pthread_t){0}, &attributes, run_job, &jobs[thread])) abort();
    __wanted_thread[READ_SYSTEM(htid)] = 0;
}

void thread_join(unsigned thread) {
    while (thread_modes() >> thread & 1) let_others_run();
}
