// The scalar builtins as host functions.
#include "toolchain/native/builtin.h"

#include "gen/scalar_semantics.h"

// NOLINTBEGIN(bugprone-suspicious-include): one unit, so that a program needs no library
#include "exec/cpu/host_float.c"
#include "exec/isa/float.c"
#include "exec/isa/seeds.c"
#include "exec/isa/soft_float.c"
// NOLINTEND(bugprone-suspicious-include)

#include <fenv.h>

// USR's rounding mode and flags are the host's own, so that builtins, C's operators and <fenv.h> agree as on Hexagon.
static const int roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
static const int exceptions[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
enum { FLAG_COUNT = 5, USR_FLOAT_FLAGS = 0x1f * USR_FLOAT_INVALID };

// Pure, so that it is dropped from the builtins that do not look.
__attribute__((pure, noinline)) static uint32_t float_status(void) {
    uint32_t usr = 0;
    for (int i = 0, raised = fetestexcept(FE_ALL_EXCEPT); i < FLAG_COUNT; i++)
        usr |= raised & exceptions[i] ? USR_FLOAT_INVALID << i : 0;
    for (int i = 0, rounding = fegetround(); i < 4; i++) usr |= rounding == roundings[i] ? i << USR_ROUNDING_SHIFT : 0;
    return usr;
}

// One at a time, since feraiseexcept may add inexact to overflow and underflow.
__attribute__((noinline)) static void set_flags(uint32_t usr) {
    for (int i = 0; i < FLAG_COUNT; i++) {
        if (!(usr & USR_FLOAT_INVALID << i)) continue;
        int before = fetestexcept(FE_ALL_EXCEPT);
        feraiseexcept(exceptions[i]);
        feclearexcept(FE_ALL_EXCEPT & ~(before | exceptions[i]));
    }
}

unsigned hexsim_read_usr(void) { return __hexsim_usr | float_status(); }

void hexsim_write_usr(unsigned __value) { // NOLINT(*-reserved-identifier)
    __hexsim_usr = __value & USR_WRITABLE & ~(USR_FLOAT_FLAGS | USR_ROUNDING);
    fesetround(roundings[rounding_of(__value)]);
    feclearexcept(FE_ALL_EXCEPT);
    set_flags(__value);
}

#define RUN_FLOAT(...)                                    \
    do {                                                  \
        uint32_t before = float_status(), after = before; \
        RUN_WITH(&after, __VA_ARGS__);                    \
        if (after != before) set_flags(after & ~before);  \
    } while (0)

#include "gen/native_scalar.inc"
