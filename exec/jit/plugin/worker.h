// Loads the plug-in and runs it, always on a thread of its own, which ends early if LLVM runs out of memory.
#pragma once

#include "exec/jit/plugin/region.h"

#include <limits.h>
#include <pthread.h>

typedef struct Worker {
    HostLevel level;
    const char *ban; // as in EngineOptions
    bool failed;     // the plug-in cannot be used, or no longer; what it has compiled stays good
    bool running;    // a thread has been started and not yet joined; until then, nothing below may be touched
    pthread_t thread;

    void (*job)(struct Worker *worker);
    bool finished; // the job has returned
    const struct Plugin *plugin;
    struct LlvmCompiler *compiler;
    char problem[512]; // with the plug-in itself, or nothing
    bool code_stale;   // what it has compiled so far may be freed
    Region *region;
    Handler *code;    // of `region`, or NULL
    bool was_refused; // by LLVM, which is a fault of ours
} Worker;

// The LLVM that the plug-in was built for, or NULL if this build has none.
const char *plugin_llvm_version(void);

// Where it is looked for: beside the program, or in the folder "hexsim" beside the library.
bool plugin_path(char path[PATH_MAX]);

// NULL, or what is wrong with the plug-in. A want of memory or of a thread only leaves code uncompiled.
const char *worker_load(Worker *worker);
void worker_unload(Worker *worker);

// Starts to compile Worker.region.
void worker_start(Worker *worker);

// True if the worker is now idle, which with `wait` it always is.
bool worker_collect(Worker *worker, bool wait);
