#include "exec/jit/plugin/worker.h"

#include "exec/jit/plugin/plugin.h"
#include "exec/cpu/host_float.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ROOM_TO_COMPILE = 128 << 20, ROOM_TO_LOAD = 320 << 20 };

bool plugin_path(char path[PATH_MAX]) {
    Dl_info symbol;
    struct link_map *self;
    char origin[PATH_MAX] = "";
    bool in_library = dladdr1(plugin_path, &symbol, (void **)&self, RTLD_DL_LINKMAP) && *self->l_name;
    if (in_library ? dlinfo(self, RTLD_DI_ORIGIN, origin) != 0 : readlink("/proc/self/exe", origin, PATH_MAX - 1) < 0)
        return false;
    return snprintf(path, PATH_MAX, "%s/%shexsim-jit.so", in_library ? origin : dirname(origin),
                    in_library ? "hexsim/" : "") < PATH_MAX;
}

// LLVM cannot go on after an allocation has failed, so it is started only when there is far more than it needs.
static bool has_room(size_t bytes) {
    void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

static void complain(Worker *worker, const char *problem) {
    snprintf(worker->problem, sizeof worker->problem, "%s", problem);
}

static void load_compiler(Worker *worker) {
    char path[PATH_MAX];
    if (worker->ban || !plugin_path(path)) {
        complain(worker, worker->ban ?: "the JIT plug-in hexsim-jit.so cannot be found without /proc");
        return;
    }
    if (!has_room(ROOM_TO_LOAD)) return;
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL); // never closed: LLVM cannot be unloaded
    worker->plugin = library ? dlsym(library, PLUGIN_SYMBOL) : NULL;
    if (!library)
        complain(worker, dlerror());
    else if (!worker->plugin || worker->plugin->fingerprint != PLUGIN_FINGERPRINT)
        complain(worker, "the JIT plug-in hexsim-jit.so belongs to another build");
    else if (!(worker->compiler = worker->plugin->create(worker->level)))
        complain(worker, "LLVM cannot compile for this host");
}

static void compile(Worker *worker) {
    if (!worker->compiler) load_compiler(worker);
    if (!worker->compiler || !has_room(ROOM_TO_COMPILE)) return;
    if (worker->code_stale) worker->plugin->free_code(worker->compiler);
    worker->code_stale = false;
    worker->code = worker->plugin->compile(worker->compiler, worker->region);
    worker->was_refused = !worker->code;
}

static void unload_compiler(Worker *worker) { worker->plugin->destroy(worker->compiler); }

static void *work(void *argument) {
    Worker *worker = argument;
    prctl(PR_SET_NAME, PLUGIN_THREAD_NAME);
    host_float_adopt(0); // LLVM must not see the guest's rounding mode
    worker->job(worker);
    worker->finished = true;
    return NULL;
}

static void start(Worker *worker, void (*job)(Worker *)) {
    sigset_t all, before; // signals are for the program's own threads
    sigfillset(&all);
    worker->job = job;
    worker->code = NULL;
    worker->was_refused = false;
    worker->finished = false;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    worker->running = !worker->failed && pthread_create(&worker->thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool worker_collect(Worker *worker, bool wait) {
    if (worker->running && (wait ? pthread_join : pthread_tryjoin_np)(worker->thread, NULL) == 0) {
        worker->running = false;
        worker->failed = !worker->finished || !worker->compiler;
    }
    return !worker->running;
}

const char *worker_load(Worker *worker) {
    if (!plugin_llvm_version()) return "this build has no JIT, because LLVM's headers were not found (llvm-22-dev)";
    start(worker, load_compiler);
    worker_collect(worker, true);
    return *worker->problem ? worker->problem : NULL;
}

void worker_unload(Worker *worker) {
    if (worker->compiler) start(worker, unload_compiler);
    worker_collect(worker, true);
}

void worker_start(Worker *worker) { start(worker, compile); }

const char *plugin_llvm_version(void) {
#ifdef JIT_LLVM_VERSION
    return JIT_LLVM_VERSION;
#else
    return NULL;
#endif
}
