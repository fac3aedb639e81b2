// Tells hexsim --check about a custom allocator's blocks and about stacks. Anywhere else these do nothing, at the cost
// of a call. The program must keep its symbols.
#ifndef HEXSIM_CHECK_H
#define HEXSIM_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

void hexsim_check_request(unsigned request, const volatile void *address, __SIZE_TYPE__ size);

// The checker finds this by its name, and serves it. Being weak keeps the compiler from looking inside.
__attribute__((weak, noinline)) void hexsim_check_request(unsigned request, const volatile void *address,
                                                          __SIZE_TYPE__ size) {
    __asm__ volatile("" : : "r"(request), "r"(address), "r"(size) : "memory");
}

#ifdef __cplusplus
}
#endif

// A block has been handed out, and is undefined; or it has been given back, and may not be used.
#define hexsim_mark_allocated(address, size) hexsim_check_request(1, address, size)
#define hexsim_mark_freed(address) hexsim_check_request(2, address, 0)

// No access is allowed, as in a fresh pool; or any is, and the bytes are undefined or defined.
#define hexsim_mark_forbidden(address, size) hexsim_check_request(3, address, size)
#define hexsim_mark_undefined(address, size) hexsim_check_request(4, address, size)
#define hexsim_mark_defined(address, size) hexsim_check_request(5, address, size)

// From its lowest address. A thread that runs off it overflows.
#define hexsim_mark_stack(address, size) hexsim_check_request(6, address, size)

// It is a finding unless all these bytes are defined.
#define hexsim_expect_defined(address, size) hexsim_check_request(7, address, size)

#endif
