// Linux's interface, for guests that test it. Each guest is a set of cases, and runs the one that argv[1] names.
#pragma once

#include "tests/guests/guest.h"

// clang-format off
enum {
    GETCWD = 17, EVENTFD2 = 19, DUP = 23, DUP3 = 24, FCNTL = 25, IOCTL = 29, FLOCK = 32, MKNODAT = 33, MKDIRAT = 34,
    UNLINKAT = 35, SYMLINKAT = 36, LINKAT = 37, RENAMEAT = 38, STATFS = 43, TRUNCATE = 45, FTRUNCATE = 46,
    FACCESSAT = 48, CHDIR = 49, FCHDIR = 50, FCHMOD = 52, OPENAT = 56, CLOSE = 57, PIPE2 = 59, GETDENTS = 61,
    LLSEEK = 62, READ = 63, WRITE = 64, READV = 65, WRITEV = 66, PREAD = 67, PWRITE = 68, SENDFILE = 71, PSELECT = 72,
    PPOLL = 73, READLINKAT = 78, FSTATAT = 79, FSTAT = 80, UTIMENSAT = 88, EXIT = 93, WAITID = 95, FUTEX = 98,
    NANOSLEEP = 101, GETITIMER = 102, SETITIMER = 103, TIMER_CREATE = 107, TIMER_GETTIME = 108, TIMER_SETTIME = 110,
    TIMER_DELETE = 111, CLOCK_NANOSLEEP = 115, GETAFFINITY = 123, YIELD = 124, KILL = 129, TKILL = 130, TGKILL = 131,
    SIGALTSTACK = 132, SIGSUSPEND = 133, SIGACTION = 134, SIGPROCMASK = 135, SIGPENDING = 136, SIGTIMEDWAIT = 137,
    SIGQUEUEINFO = 138, TIMES = 153, UNAME = 160, GETRLIMIT = 163, SETRLIMIT = 164, GETRUSAGE = 165, PRCTL = 167,
    GETTIMEOFDAY = 169, GETPID = 172, GETPPID = 173, GETTID = 178, SYSINFO = 179, BRK = 214, MUNMAP = 215, MREMAP = 216,
    CLONE = 220, EXECVE = 221, MMAP = 222, MPROTECT = 226, MSYNC = 227, MINCORE = 232, MADVISE = 233, WAIT4 = 260,
    PRLIMIT = 261, GETRANDOM = 278, MEMFD_CREATE = 279, EXECVEAT = 281, STATX = 291, CLOCK_GETTIME = 403,
};
enum {
    EPERM = 1, ENOENT = 2, ESRCH = 3, EINTR = 4, ENOEXEC = 8, EBADF = 9, ECHILD = 10, EAGAIN = 11, ENOMEM = 12,
    EACCES = 13, EFAULT = 14, EEXIST = 17, ENOTDIR = 20, EINVAL = 22, EMFILE = 24, ENOTTY = 25, EPIPE = 32, ERANGE = 34,
    ENAMETOOLONG = 36, ENOSYS = 38, ELOOP = 40, ETIMEDOUT = 110,
};
enum {
    SIGILL = 4, SIGTRAP = 5, SIGABRT = 6, SIGBUS = 7, SIGKILL = 9, SIGUSR1 = 10, SIGSEGV = 11, SIGUSR2 = 12,
    SIGPIPE = 13, SIGALRM = 14, SIGTERM = 15, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19, SIGVTALRM = 26, SIGRT = 40,
    SA_SIGINFO = 4, SA_ONSTACK = 0x08000000, SA_RESTART = 0x10000000, SA_NODEFER = 0x40000000,
    SIG_BLOCK = 0, SIG_UNBLOCK = 1, SIG_SETMASK = 2,
};
enum {
    HERE = -100, O_RDONLY = 0, O_WRONLY = 1, O_RDWR = 2, O_CREAT = 0100, O_EXCL = 0200, O_APPEND = 02000,
    O_NONBLOCK = 04000, O_DIRECTORY = 0200000, O_NOFOLLOW = 0400000, O_CLOEXEC = 02000000,
    PAGE = 65536, PROT_READ = 1, PROT_RW = 3, PROT_RX = 5, PROT_ALL = 7,
    MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MAP_FIXED_NOREPLACE = 0x100000,
    FUTEX_WAIT = 0, FUTEX_WAKE = 1, FUTEX_CMP_REQUEUE = 4, POLLIN = 1, POLLOUT = 4,
    BAD = 0x100, // an address where nothing is mapped
    MILLISECOND = 1000000,
};
// clang-format on

#define sys system_call

typedef struct Case {
    const char *name;
    void (*run)(void);
} Case;

#define CASE(name)                                                                         \
    static void name(void);                                                                \
    __attribute__((used, section("cases"))) static const Case case_##name = {#name, name}; \
    static void name(void)

static char **arguments, **environment;

static inline bool same(const void *a, const void *b, size_t size) {
    while (size && ((const char *)a)[size - 1] == ((const char *)b)[size - 1]) size--;
    return size == 0;
}

static inline bool equal(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

int main(int argc, char **argv, char **envp) {
    extern const Case first_case[] __asm__("__start_cases"), end_of_cases[] __asm__("__stop_cases");
    arguments = argv;
    environment = envp;
    const Case *found = first_case;
    while (argc > 1 && found < end_of_cases && !equal(found->name, argv[1])) found++;
    CHECK(argc > 1 && found < end_of_cases);
    found->run();
    return 0;
}

static inline int create(const char *name, const char *text, size_t size) {
    int file = sys(OPENAT, HERE, name, O_RDWR | O_CREAT | O_EXCL, 0644);
    CHECK(file >= 0 && write(file, text, size) == (long)size);
    return file;
}

static inline char *map_pages(int count, int protection, int flags) {
    long address = sys(MMAP, 0, count * PAGE, protection, flags | MAP_ANONYMOUS, -1);
    CHECK(address % PAGE == 0);
    return (char *)address;
}

static inline int64_t now(void) {
    int64_t time[2];
    CHECK(sys(CLOCK_GETTIME, 1, time) == 0);
    return time[0] * 1000000000 + time[1];
}

static inline void sleep_for(int milliseconds) {
    int32_t time[2] = {0, milliseconds * MILLISECOND};
    while (sys(NANOSLEEP, time, time) == -EINTR) continue;
}

typedef struct SignalInfo {
    int32_t number, error, code;
    uint32_t field[29];
} SignalInfo;

typedef struct Context {
    uint32_t flags, link, stack[3], padding;
    uint32_t r[32], sa0, lc0, sa1, lc1, m0, m1, usr, predicates, gp, ugp, pc, cause, bad_address, cs0, cs1, unused;
    uint64_t blocked;
} Context;

typedef void Handler(int signal, SignalInfo *info, Context *context);

static inline void handle(int signal, Handler *handler, uint32_t flags) {
    uint32_t action[4] = {(uint32_t)handler, flags | SA_SIGINFO};
    CHECK(sys(SIGACTION, signal, action, 0, 8) == 0);
}

static inline void mask(int how, int signal) {
    uint64_t set = 1ULL << (signal - 1);
    CHECK(sys(SIGPROCMASK, how, &set, 0, 8) == 0);
}

static inline void raise(int signal) { CHECK(sys(TKILL, sys(GETTID), signal) == 0); }

static inline void alarm_after(int milliseconds) {
    int32_t timer[4] = {0, 0, 0, milliseconds * 1000};
    CHECK(sys(SETITIMER, 0, timer) == 0);
}

static inline int fork(void) { return sys(CLONE, SIGCHLD); }

static inline int wait_status(int child) {
    int status;
    CHECK(sys(WAIT4, child, &status) == child);
    return status & ~0x80; // whether it left a core is the host's business
}

// The loop between the load and the store makes it likely that a turn ends there.
static inline void add_slowly(volatile int *counter, int times) {
    for (int i = 0; i < times; i++)
        __asm__ volatile("1: r1 = memw_locked(%0)\n r1 = add(r1,#1)\n loop0(2f,#50)\n 2: { nop }:endloop0\n"
                         "memw_locked(%0,p0) = r1\n if (!p0) jump 1b"
                         :
                         : "r"(counter)
                         : "r1", "p0", "lc0", "sa0", "memory");
}

typedef struct Thread {
    volatile int id;
} Thread;

// The thread gets its Thread as the argument and as its thread pointer.
static inline void start(Thread *thread, void (*function)(Thread *)) {
    enum { FLAGS = 0x3d0f00 }; // shares everything, sets the pointer, and sets and clears the id
    char *stack = map_pages(1, PROT_RW, MAP_PRIVATE) + PAGE;
    register long r0 __asm__("r0") = FLAGS, r1 __asm__("r1") = (long)stack, r2 __asm__("r2") = (long)&thread->id;
    register long r3 __asm__("r3") = r2, r4 __asm__("r4") = (long)thread, r5 __asm__("r5") = (long)function;
    __asm__ volatile("r6 = #220\n trap0(#1)\n p0 = cmp.eq(r0,#0)\n if (!p0) jump 1f\n"
                     "{ r0 = r4; r30 = #0 }\n callr r5\n r6 = #93\n trap0(#1)\n 1:"
                     : "+r"(r0)
                     : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5)
                     : "r6", "p0", "memory");
    CHECK(r0 > 0);
}

static inline void join(Thread *thread) {
    for (int id; (id = thread->id);) sys(FUTEX, &thread->id, FUTEX_WAIT, id);
}
