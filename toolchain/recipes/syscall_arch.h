// Takes the place of musl's header. Each system call goes through one function, so that the same library serves Linux,
// where that is a trap, and bare metal, where it semihosts.
#pragma once

#define __SYSCALL_LL_E(x) (long)(x), (long)((long long)(x) >> 32)
#define __SYSCALL_LL_O(x) 0, __SYSCALL_LL_E(x)
#define SYSCALL_FADVISE_6_ARG

__attribute__((visibility("hidden"))) long __system_call(long a, long b, long c, long d, long e, long f, long number);

static inline long __syscall0(long n) { return __system_call(0, 0, 0, 0, 0, 0, n); }
static inline long __syscall1(long n, long a) { return __system_call(a, 0, 0, 0, 0, 0, n); }
static inline long __syscall2(long n, long a, long b) { return __system_call(a, b, 0, 0, 0, 0, n); }
static inline long __syscall3(long n, long a, long b, long c) { return __system_call(a, b, c, 0, 0, 0, n); }
static inline long __syscall4(long n, long a, long b, long c, long d) { return __system_call(a, b, c, d, 0, 0, n); }
static inline long __syscall5(long n, long a, long b, long c, long d, long e) {
    return __system_call(a, b, c, d, e, 0, n);
}
static inline long __syscall6(long n, long a, long b, long c, long d, long e, long f) {
    return __system_call(a, b, c, d, e, f, n);
}
