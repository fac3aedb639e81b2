#include "exec/cpu/host_float.h"

#include "exec/cpu/state.h"

// Each host's registers are used directly: <fenv.h> cannot turn flushing to zero off, and on x86-64 it also drives the
// slow x87 unit. Both hosts keep their flags in USR's order.
#if defined(__x86_64__)

#include <xmmintrin.h>

enum { MXCSR_INVALID = 1, MXCSR_OTHER_FLAGS = 0x3c, MXCSR_ALL_MASKED = 0x1f80, MXCSR_ROUNDING_SHIFT = 13 };

HostFloat host_float_save(void) { return (HostFloat){.control = _mm_getcsr()}; }

void host_float_restore(HostFloat saved) { _mm_setcsr(saved.control); }

static HostFloat clean_state(unsigned rounding) {
    static const uint8_t modes[] = {0, 3, 1, 2};
    return (HostFloat){.control = MXCSR_ALL_MASKED | modes[rounding] << MXCSR_ROUNDING_SHIFT};
}

uint32_t host_float_flags(void) {
    uint32_t mxcsr = _mm_getcsr();
    return (mxcsr & MXCSR_INVALID ? USR_FLOAT_INVALID : 0) | (mxcsr & MXCSR_OTHER_FLAGS);
}

#elif defined(__aarch64__)

enum { FPSR_FLAGS = 0x1f, FPCR_ROUNDING_SHIFT = 22 };

HostFloat host_float_save(void) {
    HostFloat saved;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(saved.control), "=r"(saved.status));
    return saved;
}

void host_float_restore(HostFloat saved) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(saved.control), "r"(saved.status));
}

static HostFloat clean_state(unsigned rounding) {
    static const uint8_t modes[] = {0, 3, 2, 1};
    return (HostFloat){.control = modes[rounding] << FPCR_ROUNDING_SHIFT};
}

uint32_t host_float_flags(void) { return (host_float_save().status & FPSR_FLAGS) * USR_FLOAT_INVALID; }

#else
#error "floating point needs an x86-64 or AArch64 host"
#endif

void host_float_adopt(uint32_t usr) { host_float_restore(clean_state(usr >> USR_ROUNDING_SHIFT & 3)); }
