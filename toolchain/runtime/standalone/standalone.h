// Linux's system calls on bare metal, as far as a C library needs them. Each gives minus errno when it fails.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { THREADS = 4 };

// docs/standalone.md describes these.
typedef enum HostCall {
    HOST_OPEN = 0x01,
    HOST_CLOSE = 0x02,
    HOST_WRITE = 0x05,
    HOST_READ = 0x06,
    HOST_ISTTY = 0x09,
    HOST_SEEK = 0x0a,
    HOST_FLEN = 0x0c,
    HOST_REMOVE = 0x0e,
    HOST_RENAME = 0x0f,
    HOST_CLOCK = 0x10,
    HOST_GET_CMDLINE = 0x15,
    HOST_EXIT = 0x18,
    HOST_FTELL = 0x100,
    HOST_FSTAT = 0x101,
    HOST_STAT = 0x103,
    HOST_GETCWD = 0x104,
    HOST_ACCESS = 0x105,
    HOST_GETTIMEOFDAY = 0x107,
    HOST_OPENDIR = 0x180,
    HOST_READDIR = 0x182,
    HOST_MKDIR = 0x183,
    HOST_RMDIR = 0x184,
    HOST_FTRUNCATE = 0x186,
} HostCall;

typedef struct Reply {
    long value;
    long error; // where the value shows a failure
} Reply;

static inline Reply semihost(HostCall call, const void *first, uintptr_t second) {
    register uintptr_t r0 __asm__("r0") = call, r1 __asm__("r1") = (uintptr_t)first, r2 __asm__("r2") = second;
    __asm__ volatile("trap0(#0)" : "+r"(r0), "+r"(r1) : "r"(r2) : "memory");
    return (Reply){(long)r0, (long)r1};
}

static inline long result_of(Reply reply) { return reply.value == -1 ? -reply.error : reply.value; }

// For the calls that take a list of words.
#define ASK_HOST(call, ...) semihost(call, (uintptr_t[]){__VA_ARGS__}, 0)

static inline void let_others_run(void) { __asm__ volatile("pause(#255)" : : : "memory"); }

static inline void take_lock(bool *lock) {
    while (__atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE)) let_others_run();
}

static inline void drop_lock(bool *lock) { __atomic_store_n(lock, false, __ATOMIC_RELEASE); }

// Each of these gives -ENOSYS for a call that is not its own.
long __file_call(long number, const long *arguments);
long __memory_call(long number, const long *arguments);
long __thread_call(long number, const long *arguments);
long __system_call(long a, long b, long c, long d, long e, long f, long number);

_Noreturn void __run_main(void);

#pragma GCC visibility pop
