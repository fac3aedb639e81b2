// An add-rotate-xor block mixer: long runs of full ALU packets.
#include "bench/workloads/workload.h"

#define MIX(a, b, c, d)                                                                                    \
    (a += b, d = __builtin_rotateleft32(d ^ a, 16), c += d, b = __builtin_rotateleft32(b ^ c, 12), a += b, \
     d = __builtin_rotateleft32(d ^ a, 8), c += d, b = __builtin_rotateleft32(b ^ c, 7))

KERNEL void mix_block(uint32_t *state) {
    uint32_t x[16];
    for (int i = 0; i < 16; i++) x[i] = state[i];
    for (int i = 0; i < 10; i++) {
        for (int k = 0; k < 4; k++) MIX(x[k], x[4 + k], x[8 + k], x[12 + k]);
        for (int k = 0; k < 4; k++) MIX(x[k], x[4 + ((k + 1) & 3)], x[8 + ((k + 2) & 3)], x[12 + ((k + 3) & 3)]);
    }
    for (int i = 0; i < 16; i++) state[i] += x[i];
}

static uint32_t run(void) {
    uint32_t state[16];
    fill_random(state, sizeof state);
    for (int round = 0; round < ROUNDS(4000000); round++) mix_block(state);
    return fold_bytes(0, state, sizeof state);
}
