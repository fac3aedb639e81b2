// Where musl's system calls arrive, and those about time, signals and the end of the program.
#include "toolchain/runtime/standalone/standalone.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

enum { BILLION = 1000000000, SIGCANCEL = 33 };

// As musl gives it to the kernel.
typedef struct Action {
    void (*handler)(int signal, siginfo_t *information, void *context);
    unsigned long flags;
} Action;

static Action actions[_NSIG];

static int64_t nanoseconds(long clock) {
    if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return semihost(HOST_CLOCK, NULL, 0).value * (int64_t)(BILLION / 100);
    int64_t seconds = 0, microseconds = 0;
    ASK_HOST(HOST_GETTIMEOFDAY, (uintptr_t)&seconds, (uintptr_t)&microseconds);
    return seconds * BILLION + microseconds * 1000;
}

static long get_time(long clock, struct timespec *time) {
    int64_t now = nanoseconds(clock);
    *time = (struct timespec){.tv_sec = now / BILLION, .tv_nsec = now % BILLION};
    return 0;
}

static long sleep_for(long clock, bool is_absolute, int64_t seconds, long rest) {
    int64_t end = seconds * BILLION + rest + (is_absolute ? 0 : nanoseconds(clock));
    while (nanoseconds(clock) < end) let_others_run();
    return 0;
}

static long set_action(unsigned long signal, const Action *action, Action *old) {
    if (signal >= _NSIG) return -EINVAL;
    if (old) *old = actions[signal];
    if (action) actions[signal] = *action;
    return 0;
}

// Only raise and abort send signals, so a handler is an ordinary call.
static long send_signal(unsigned long signal) {
    if (signal >= _NSIG) return -EINVAL;
    Action action = actions[signal];
    if (!signal || (uintptr_t)action.handler == (uintptr_t)SIG_IGN) return 0;
    if (action.flags & SA_RESETHAND) actions[signal] = (Action){0};
    if (action.handler)
        action.handler((int)signal, &(siginfo_t){.si_signo = (int)signal, .si_code = SI_TKILL}, NULL);
    else if (signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH)
        semihost(HOST_EXIT, NULL, 128 + signal);
    return 0;
}

long __system_call(long a, long b, long c, long d, long e, long f, long number) {
    switch (number) {
    case SYS_exit_group: return semihost(HOST_EXIT, NULL, a).value;
    case SYS_getpid: return 1;
    case SYS_clock_gettime64: return get_time(a, (struct timespec *)b);
    case SYS_nanosleep: return sleep_for(CLOCK_MONOTONIC, false, ((long *)a)[0], ((long *)a)[1]);
    case SYS_clock_nanosleep: return sleep_for(a, b & TIMER_ABSTIME, ((long *)c)[0], ((long *)c)[1]);
    case SYS_rt_sigaction: return set_action(a, (Action *)b, (Action *)c);
    case SYS_rt_sigprocmask: return 0;
    case SYS_kill: return send_signal(b);
    case SYS_tkill:
        if (b == SIGCANCEL) return 0; // the thread finds its flag at its next cancellation point
        return !b || a == __thread_call(SYS_gettid, NULL) ? send_signal(b) : -ENOSYS;
    default: break;
    }
    const long arguments[] = {a, b, c, d, e, f};
    long result = __file_call(number, arguments);
    if (result == -ENOSYS) result = __memory_call(number, arguments);
    return result == -ENOSYS ? __thread_call(number, arguments) : result;
}

// musl's own has a trap in it. This is a point at which pthread_cancel takes effect.
long __syscall_cp_asm(const volatile int *cancelled, long number, long a, long b, long c, long d, long e, long f) {
    extern long __cancel(void) __attribute__((weak));
    return *cancelled ? __cancel() : __system_call(a, b, c, d, e, f, number);
}

const char __cp_begin[1], __cp_end[1], __cp_cancel[1];
