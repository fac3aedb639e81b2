// Link this into a C++ program that zig builds. It replaces the parts of libc++abi that crash in a static link for
// Hexagon: those behind `throw`, and behind a thread_local variable that has a destructor.
#include <stddef.h>

#define PER_THREAD static _Thread_local __attribute__((tls_model("local-exec")))

// From musl.
void *malloc(size_t size);
void free(void *pointer);
int atexit(void (*function)(void));
int pthread_once(int *control, void (*function)(void));
int pthread_key_create(unsigned *key, void (*destructor)(void *));
int pthread_setspecific(unsigned key, const void *value);

PER_THREAD void *globals[4];

void *__cxa_get_globals(void) { return (void *)globals; }
void *__cxa_get_globals_fast(void) { return (void *)globals; }

typedef struct Destructor {
    struct Destructor *next;
    void (*function)(void *);
    void *object;
} Destructor;

PER_THREAD Destructor *destructors;
static unsigned key;

static void run_destructors(void) {
    for (Destructor *latest; (latest = destructors); free(latest)) {
        destructors = latest->next;
        latest->function(latest->object);
    }
}

static void end_thread(__attribute__((unused)) void *value) { run_destructors(); }

static void prepare(void) {
    pthread_key_create(&key, end_thread);
    atexit(run_destructors); // for the thread that calls exit
}

int __cxa_thread_atexit(void (*function)(void *), void *object, __attribute__((unused)) void *library) {
    static int once;
    pthread_once(&once, prepare);
    Destructor *added = malloc(sizeof *added);
    if (!added) return -1;
    *added = (Destructor){destructors, function, object};
    destructors = added;
    return pthread_setspecific(key, added);
}
