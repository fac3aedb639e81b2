// Loads the plug-in and runs it, on the caller's thread or on one in the background.
#pragma once

#include "exec/jit/region.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Worker {
    HostLevel level;
    const struct Plugin *plugin;
    struct Compiler *compiler;
    bool failed;     // the plug-in cannot be used
    bool code_stale; // what it has compiled so far may be freed
    pthread_t thread;
    bool running; // a thread has been started and not yet joined; until then, only `finished` may be touched
    atomic_bool finished;
    Region *region;
    Handler *code; // of `region`, or NULL
} Worker;

// NULL, or why the plug-in cannot be used.
const char *worker_load(Worker *worker);
void worker_unload(Worker *worker);

// These compile Worker.region.
void worker_compile(Worker *worker);
void worker_start(Worker *worker);

// True if the worker is now idle, which with `wait` it always is.
bool worker_collect(Worker *worker, bool wait);
