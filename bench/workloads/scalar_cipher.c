// An add-rotate-xor block mixer: long runs of full ALU packets.
#include "bench/workloads/workload.h"

static inline __attribute__((always_inline)) void mix(uint32_t *x, int a, int b, int c, int d) {
    x[a] += x[b], x[d] = __builtin_rotateleft32(x[d] ^ x[a], 16);
    x[c] += x[d], x[b] = __builtin_rotateleft32(x[b] ^ x[c], 12);
    x[a] += x[b], x[d] = __builtin_rotateleft32(x[d] ^ x[a], 8);
    x[c] += x[d], x[b] = __builtin_rotateleft32(x[b] ^ x[c], 7);
}

KERNEL void mix_block(uint32_t *state) {
    uint32_t x[16];
    for (int i = 0; i < 16; i++) x[i] = state[i];
    for (int i = 0; i < 10; i++) {
        for (int k = 0; k < 4; k++) mix(x, k, 4 + k, 8 + k, 12 + k);
        for (int k = 0; k < 4; k++) mix(x, k, 4 + ((k + 1) & 3), 8 + ((k + 2) & 3), 12 + ((k + 3) & 3));
    }
    for (int i = 0; i < 16; i++) state[i] += x[i];
}

static uint32_t run(void) {
    uint32_t state[16];
    fill_random(state, sizeof state);
    for (int round = 0; round < ROUNDS(4000000); round++) mix_block(state);
    return fold_bytes(0, state, sizeof state);
}
