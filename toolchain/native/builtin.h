// What the functions of gen/native.c are made with. They are compiled to bitcode for the host, of which clang inlines
// what a source file calls. So the semantic functions' names and dialect never meet the user's C or C++.
#pragma once

#define STAGED // memory is then reached through step_load and step_store

#include "exec/isa/arithmetic.h"

#include <hexsim_native.h>
#include <signal.h>
#include <stdio.h>

// What reaches memory is always inlined, since a sanitizer checks only the user's functions. The rest is called in a
// build without optimisation, which keeps frames small. It also spares a line's first instruction from being an AVX
// load of a constant, which gdb 13 runs wrongly when it has a breakpoint on it.
#define ALWAYS_INLINED __attribute__((always_inline))
#ifdef CALLED
#define BUILTIN
#else
#define BUILTIN ALWAYS_INLINED
#endif

// Gives guest addresses to the memory round a host pointer. They agree in the low bits, on which the circular and
// bit-reversed modes depend.
typedef struct Step {
    char *pointer;
    uint32_t address;
    const char *builtin;
} Window;

INLINE Window window_at(const volatile void *pointer, const char *builtin) {
    return (Window){(char *)pointer, 1U << 30 | (uint32_t)zext((uintptr_t)pointer, 24), builtin};
}

INLINE uint32_t guest_address(const Window *window, const volatile void *pointer) {
    return window->address + (uint32_t)((uintptr_t)pointer - (uintptr_t)window->pointer);
}

INLINE void *host_pointer(const Window *window, uint32_t address) {
    return (void *)((uintptr_t)window->pointer + (int32_t)(address - window->address)); // NOLINT(*-int-to-ptr)
}

__attribute__((cold, noinline)) static void fault_misaligned(const char *builtin, void *pointer, unsigned alignment) {
    fprintf(stderr, "%s: misaligned access: %p is not a multiple of %u\n", builtin, pointer, alignment);
    raise(SIGBUS);
}

INLINE uint8_t *reach_host(const Window *window, uint32_t address, unsigned alignment) {
    if (address % alignment) fault_misaligned(window->builtin, host_pointer(window, address), alignment);
    return host_pointer(window, address);
}

// NOLINTBEGIN(misc-definitions-in-headers): each bitcode file is one unit
ALWAYS_INLINED bool step_load(Window *step, void *to, uint32_t address, unsigned size, unsigned alignment) {
    memcpy(to, reach_host(step, address, alignment), size);
    return true;
}

// The bytes that a mask leaves out are not touched, since they may be another thread's or lie outside an array.
ALWAYS_INLINED bool step_store(Window *step, uint32_t address, const void *from, const void *mask, unsigned size,
                               unsigned alignment) {
    uint8_t *to = reach_host(step, address, alignment);
    if (!mask) memcpy(to, from, size);
    for (unsigned i = 0; mask && i < size; i++)
        if (((const uint8_t *)mask)[i]) to[i] = ((const uint8_t *)from)[i];
    return true;
}

ALWAYS_INLINED bool step_translate(Window *step, uint32_t address, bool is_code) {
    (void)step, (void)address, (void)is_code;
    return true;
}
// NOLINTEND(misc-definitions-in-headers)

#define RUN_WITH(status, semantics, imm0, imm1, ...) \
    semantics(&(Context){.usr = (status), .step = &window}, (void *[]){__VA_ARGS__}, imm0, imm1)
#define RUN(...) RUN_WITH(&__hexsim_usr, __VA_ARGS__)
