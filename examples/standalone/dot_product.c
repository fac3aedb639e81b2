// A bare-metal program that computes a dot product with scalar code and with HVX, and counts the cycles of each.
// It builds for either vector length.
#include "examples/standalone/runtime.h"

enum { COUNT = 1 << 14 };

static _Alignas(VLEN) uint8_t samples[COUNT], weights[COUNT];

__attribute__((noinline)) static uint32_t scalar_product(void) {
    uint32_t sum = 0;
    for (int i = 0; i < COUNT; i++) sum += samples[i] * weights[i];
    return sum;
}

__attribute__((noinline)) static uint32_t vector_product(void) {
    HVX_Vector sums = Q6_V_vzero();
    for (int i = 0; i < COUNT; i += VLEN) sums = Q6_Vuw_vrmpyacc_VuwVubVub(sums, VEC(samples + i), VEC(weights + i));
    for (int distance = VLEN / 2; distance >= 4; distance /= 2)
        sums = Q6_Vw_vadd_VwVw(sums, Q6_V_vror_VR(sums, distance));
    return Q6_R_vextract_VR(sums, 0);
}

static uint32_t measure(const char *name, uint32_t (*product)(void)) {
    uint64_t start = read_cycles();
    uint32_t sum = product();
    printf("%-6s %u in %llu cycles\n", name, sum, read_cycles() - start);
    return sum;
}

int main(void) {
    for (int i = 0; i < COUNT; i++) samples[i] = (uint8_t)(i % 251), weights[i] = (uint8_t)(i / 100);
    printf("%d-byte vectors\n", VLEN);
    uint32_t expected = measure("scalar", scalar_product);
    return measure("HVX", vector_product) != expected;
}
