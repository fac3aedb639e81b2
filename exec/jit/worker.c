#include "exec/jit/worker.h"

#include "exec/host_float.h"
#include "exec/jit/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <string.h>

#ifndef JIT_PLUGIN_PATH
#define JIT_PLUGIN_PATH "$ORIGIN/hexsim-jit.so"
#endif
#define BESIDE_LIBRARY "/hexsim/hexsim-jit.so"

// libhexsim cannot say $ORIGIN: in a sanitized program, which wraps dlopen, that is the program's folder.
static void *load_plugin(void) {
    Dl_info symbol;
    struct link_map *self;
    char path[PATH_MAX + sizeof BESIDE_LIBRARY];
    bool in_library = dladdr1(load_plugin, &symbol, (void **)&self, RTLD_DL_LINKMAP) && *self->l_name &&
                      dlinfo(self, RTLD_DI_ORIGIN, path) == 0;
    if (in_library) memcpy(strchr(path, '\0'), BESIDE_LIBRARY, sizeof BESIDE_LIBRARY);
    return dlopen(in_library ? path : JIT_PLUGIN_PATH, RTLD_LAZY | RTLD_LOCAL);
}

static const char *open_plugin(Worker *worker) {
    if (!engine_llvm_version()) return "this build has no JIT, because LLVM's headers were not found (llvm-22-dev)";
    void *library = load_plugin(); // never closed: LLVM cannot be unloaded
    if (!library) return dlerror();
    worker->plugin = dlsym(library, PLUGIN_SYMBOL);
    if (!worker->plugin || worker->plugin->fingerprint != PLUGIN_FINGERPRINT)
        return "the JIT plug-in hexsim-jit.so belongs to another build";
    worker->compiler = worker->plugin->create(worker->level);
    return worker->compiler ? NULL : "LLVM cannot compile for this host";
}

const char *worker_load(Worker *worker) {
    const char *error = worker->compiler ? NULL : open_plugin(worker);
    worker->failed = error;
    return error;
}

void worker_unload(Worker *worker) {
    if (worker->compiler) worker->plugin->destroy(worker->compiler);
}

void worker_compile(Worker *worker) {
    HostFloat guest = host_float_save(); // LLVM must neither see the guest's rounding mode nor raise its flags
    host_float_adopt(0);
    worker->code = NULL;
    if (!worker_load(worker)) {
        if (worker->code_stale) worker->plugin->free_code(worker->compiler);
        worker->code_stale = false;
        worker->code = worker->plugin->compile(worker->compiler, worker->region);
    }
    host_float_restore(guest);
}

static void *work(void *argument) {
    Worker *worker = argument;
    worker_compile(worker);
    atomic_store(&worker->finished, true);
    return NULL;
}

void worker_start(Worker *worker) {
    sigset_t all, before; // signals are for the program's own threads
    sigfillset(&all);
    worker->code = NULL;
    atomic_store(&worker->finished, false);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    worker->running = pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool worker_collect(Worker *worker, bool wait) {
    if (worker->running && (wait || atomic_load(&worker->finished))) {
        pthread_join(worker->thread, NULL);
        worker->running = false;
    }
    return !worker->running;
}

const char *engine_llvm_version(void) {
#ifdef JIT_LLVM_VERSION
    return JIT_LLVM_VERSION;
#else
    return NULL;
#endif
}
