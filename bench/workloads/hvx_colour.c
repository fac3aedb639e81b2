// Plain C that the compiler vectorises: whatever shuffles, multiplies and packs clang picks.
#include "bench/workloads/workload.h"

enum { PIXELS = 1 << 15 };
static uint8_t luma[PIXELS] ALIGNED, chroma[2 * PIXELS] ALIGNED, rgba[4 * PIXELS] ALIGNED;

static inline uint8_t clamp(int32_t x) { return (uint8_t)(x < 0 ? 0 : x > 255 ? 255 : x); }

KERNEL void convert(void) {
    for (int i = 0; i < PIXELS; i++) {
        int32_t y = 298 * (luma[i] - 16) + 128, u = chroma[2 * i] - 128, v = chroma[2 * i + 1] - 128;
        rgba[4 * i] = clamp((y + 409 * v) >> 8);
        rgba[4 * i + 1] = clamp((y - 100 * u - 208 * v) >> 8);
        rgba[4 * i + 2] = clamp((y + 516 * u) >> 8);
        rgba[4 * i + 3] = 255;
    }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    fill_random(luma, sizeof luma);
    fill_random(chroma, sizeof chroma);
    for (int round = 0; round < ROUNDS(2000); round++) {
        luma[round & (PIXELS - 1)] ^= (uint8_t)hash;
        convert();
        hash = fold_bytes(hash, &rgba[4 * (round & (PIXELS - 1))], 4);
    }
    return fold_bytes(hash, rgba, sizeof rgba);
}
