// A pthread is a hardware thread, so there can be three beside the first.
#include "examples/standalone/supervisor.h"
#include "toolchain/runtime/standalone/standalone.h"

#include <sys/syscall.h>

typedef struct Thread {
    bool taken;
    int (*function)(void *argument);
    void *argument, *stack, *thread_pointer;
    void *own_stack; // from start.S
    int *cleared_at_exit;
} Thread;

static Thread threads[THREADS] = {{.taken = true}};

static unsigned this_thread(void) { return READ_SYSTEM(htid); }
static bool is_on(unsigned thread) { return thread_modes() >> thread & 1; }

static _Noreturn void call_on_stack(void *stack, int (*function)(void *argument), void *argument);

static _Noreturn void end_thread(void) {
    Thread *thread = &threads[this_thread()];
    int *cleared = thread->cleared_at_exit;
    // From here on the stack may be gone, and whoever joins this thread must find it free.
    __asm__ volatile("memb(%0) = #0; p0 = cmp.eq(%1,#0); if (!p0) memw(%1) = #0; r0 = %2; .word %3"
                     :
                     : "r"(&thread->taken), "r"(cleared), "r"(1U << this_thread()), "i"(STOP_R0)
                     : "r0", "p0", "memory");
    __builtin_unreachable();
}

static void call_on_stack(void *stack, int (*function)(void *argument), void *argument) {
    register void *r0 __asm__("r0") = argument;
    register void (*r16)(void) __asm__("r16") = end_thread;
    __asm__ volatile("r29 = and(%0,#-8); callr %1; jumpr r16"
                     :
                     : "r"(stack), "r"(function), "r"(r0), "r"(r16)
                     : "memory");
    __builtin_unreachable();
}

// start.S comes here once the thread has a stack.
void __runtime_run_thread(unsigned number) {
    Thread *thread = &threads[number];
    thread->own_stack = __builtin_frame_address(0);
    if (number == 0) __run_main();
    __asm__ volatile("ugp = %0" : : "r"(thread->thread_pointer));
    call_on_stack(thread->stack, thread->function, thread->argument);
}

// If this is set, pthread_create takes that hardware thread and no other.
unsigned __wanted_thread[THREADS];

int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
    enum { IS_THREAD = 0x10000 };
    if (!(flags & IS_THREAD)) return -ENOSYS;
    __builtin_va_list rest;
    __builtin_va_start(rest, argument);
    int *identifier = __builtin_va_arg(rest, int *);
    void *thread_pointer = __builtin_va_arg(rest, void *);
    int *cleared_at_exit = __builtin_va_arg(rest, int *);
    __builtin_va_end(rest);

    unsigned wanted = __wanted_thread[this_thread()];
    for (unsigned number = 1; number < THREADS; number++) {
        if ((wanted && number != wanted) || __atomic_exchange_n(&threads[number].taken, true, __ATOMIC_ACQUIRE))
            continue;
        while (is_on(number)) let_others_run();
        threads[number] = (Thread){true, function, argument, stack, thread_pointer, NULL, cleared_at_exit};
        *identifier = (int)number + 1;
        SUPERVISOR(START_R0, 1U << number, 0);
        return (int)number + 1;
    }
    return -EAGAIN;
}

static int unmap_range(void *range) { return (int)__memory_call(SYS_munmap, range); }

// A detached thread frees the stack that it stands on.
_Noreturn void __unmapself(void *address, size_t size) {
    long *range = (long *)threads[this_thread()].own_stack - 2;
    range[0] = (long)address, range[1] = (long)size;
    call_on_stack(range, unmap_range, range);
}

long __thread_call(long number, const long *arguments) {
    switch (number) {
    case SYS_set_tid_address: threads[this_thread()].cleared_at_exit = (int *)arguments[0]; // fall through
    case SYS_gettid: return (long)this_thread() + 1;
    case SYS_exit: end_thread();
    case SYS_futex: // Any wait may end early, and its caller then checks its word and its deadline again.
    case SYS_futex_time64:
    case SYS_sched_yield: let_others_run(); return 0;
    case SYS_sched_getaffinity: *(unsigned long *)arguments[2] = (1 << THREADS) - 1; return sizeof(long);
    default: return -ENOSYS;
    }
}
