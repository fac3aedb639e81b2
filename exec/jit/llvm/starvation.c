// LLVM ends the process when an allocation fails. Here only the compiler's thread ends, and the guest runs on.
#include "exec/jit/plugin/plugin.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Not pthread_exit, which needs memory, and would run the destructors of half-made objects.
static _Noreturn void abandon_thread(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    if (!strcmp(name, PLUGIN_THREAD_NAME)) syscall(SYS_exit, 0);
    abort(); // the program that holds libhexsim uses LLVM itself
}

static void handle_bad_alloc(void *context, const char *reason, bool wants_diagnosis) {
    (void)context, (void)reason, (void)wants_diagnosis;
    abandon_thread();
}

// The C interface lacks this.
void llvm_install_bad_alloc_error_handler(void (*handler)(void *, const char *, bool), void *context) __asm__(
    "_ZN4llvm31install_bad_alloc_error_handlerEPFvPvPKcbES0_");

static void install_handler(void) { llvm_install_bad_alloc_error_handler(handle_bad_alloc, NULL); }

static void *obtained(void *memory) {
    static pthread_once_t once = PTHREAD_ONCE_INIT; // LLVM's constructors allocate, and run before any of ours
    pthread_once(&once, install_handler);
    if (!memory) abandon_thread();
    return memory;
}

// C++'s operator new, for the libraries that the plug-in brings in. A C++ program keeps its own.
__attribute__((visibility("default"))) void *operator_new(size_t size) __asm__("_Znwm");
__attribute__((visibility("default"))) void *aligned_new(size_t size, size_t alignment) __asm__("_ZnwmSt11align_val_t");

void *operator_new(size_t size) { return obtained(malloc(size ?: 1)); }
void *aligned_new(size_t size, size_t alignment) { return obtained(memalign(alignment, size ?: 1)); }
