// A padded 8-bit image pair and the driver for workloads that define filter_row().
#pragma once

#include "bench/workloads/workload.h"

enum { WIDTH = 1024, HEIGHT = 128, PAD = 128, STRIDE = WIDTH + 2 * PAD };
static uint8_t source[HEIGHT + 2][STRIDE] ALIGNED, result[HEIGHT][WIDTH] ALIGNED;

KERNEL void filter_row(const uint8_t *restrict in, uint8_t *restrict out);

static inline uint32_t filter_frames(int frames) {
    uint32_t hash = 0;
    fill_random(source, sizeof source);
    for (int frame = 0; frame < frames; frame++) {
        source[1 + (frame & (HEIGHT - 1))][PAD + (frame & (WIDTH - 1))] ^= (uint8_t)hash;
        for (int y = 0; y < HEIGHT; y++) filter_row(&source[y + 1][PAD], result[y]);
        hash = fold(hash, result[frame & (HEIGHT - 1)][frame & (WIDTH - 1)]);
    }
    return fold_bytes(hash, result, sizeof result);
}

#ifdef __HVX__
#define LEFT(address) Q6_V_vlalign_VVI(VEC(address), VEC((address) - VLEN), 1)
#define RIGHT(address) Q6_V_valign_VVI(VEC((address) + VLEN), VEC(address), 1)
#endif
