// Preloaded, this makes chosen requests for memory or a thread fail. tests/test_no_memory.py drives it.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// The file that $STARVE_PLAN names, which all the processes of a run share.
typedef struct Plan {
    _Atomic uint64_t requests;
    uint64_t first, last; // of those that fail, from 1
} Plan;

static Plan *plan;
static typeof(pthread_create) *create_thread;

__attribute__((constructor)) static void read_plan(void) {
    create_thread = dlsym(RTLD_NEXT, "pthread_create");
    int file = open(getenv("STARVE_PLAN") ?: "", O_RDWR);
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static bool fails(void) {
    if (!plan || gettid() != getpid()) return false;
    uint64_t number = ++plan->requests;
    if (number < plan->first || number > plan->last) return false;
    errno = ENOMEM;
    return true;
}

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size) { return fails() ? NULL : real_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : real_calloc(count, size); }
void *realloc(void *old, size_t size) { return fails() ? NULL : real_realloc(old, size); }
void *memalign(size_t alignment, size_t size) { return fails() ? NULL : real_memalign(alignment, size); }
void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
    return (*memory = memalign(alignment, size)) ? 0 : ENOMEM;
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return fails() ? MAP_FAILED : (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

int mprotect(void *address, size_t size, int protection) {
    return fails() ? -1 : (int)syscall(SYS_mprotect, address, size, protection);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    return fails() ? EAGAIN : create_thread(thread, attributes, run, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
