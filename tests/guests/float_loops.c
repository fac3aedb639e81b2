// Plain loops for clang to vectorise, against the same work on the scalar unit. They check the order of lanes, and
// packets as a compiler makes them.
#include "tests/guests/guest.h"

enum { COUNT = 512 };
static _Alignas(128) float a[COUNT], b[COUNT], mixed[COUNT], widened[COUNT];
static _Alignas(128) _Float16 halves[COUNT];
static _Alignas(128) int32_t whole[COUNT];

#define EACH_IN_VECTORS _Pragma("clang loop vectorize_width(64)") for (int i = 0; i < COUNT; i++)
#define EACH_ALONE _Pragma("clang loop vectorize(disable) unroll(disable)") for (int i = 0; i < COUNT; i++)
#define APART static __attribute__((noinline)) void

APART mix(void) { EACH_IN_VECTORS mixed[i] = a[i] > b[i] ? a[i] * b[i] + 1 : a[i] - b[i]; }
#ifdef __HVX_IEEE_FP__ // clang 22 swaps the sources of vcvt: see docs/later-cores.md
APART narrow(void) {
    const HVX_Vector *from = (const HVX_Vector *)a;
    for (int i = 0; i < COUNT / 64; i++, from += 2)
        ((HVX_Vector *)halves)[i] = Q6_Vh_vdeal_Vh(Q6_Vhf_vcvt_VsfVsf(from[0], from[1]));
}
#else
APART narrow(void) { EACH_IN_VECTORS halves[i] = (_Float16)a[i]; }
#endif
APART widen(void) { EACH_IN_VECTORS widened[i] = halves[i]; }
APART cut(void) { EACH_IN_VECTORS whole[i] = (int32_t)a[i]; }

static int is_near(float got, float wanted, float error) { return __builtin_fabsf(got - wanted) <= error; }

int main(void) {
    EACH_ALONE a[i] = (float)(i * 37 % 509 - 250) * 0.031F, b[i] = (float)(i * 91 % 499 - 250) * 0.017F;
    mix(), narrow(), widen(), cut();
    EACH_ALONE {
        CHECK(is_near(mixed[i], a[i] > b[i] ? a[i] * b[i] + 1 : a[i] - b[i], 2e-5F));
        CHECK(is_near(widened[i], a[i], 4e-3F));
        CHECK(whole[i] == (int32_t)a[i]);
    }
    return 0;
}
