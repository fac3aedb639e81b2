// A cascade of single-precision biquads: fused multiply-add with IEEE flags.
#include "bench/workloads/workload.h"

enum { SAMPLES = 4096, STAGES = 8 };
static float source[SAMPLES], signal[SAMPLES];

KERNEL void biquad(float *x, float b0, float b1, float b2, float a1, float a2) {
    float s1 = 0, s2 = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float in = x[i], out = __builtin_fmaf(b0, in, s1);
        s1 = __builtin_fmaf(a1, out, __builtin_fmaf(b1, in, s2));
        s2 = __builtin_fmaf(a2, out, b2 * in);
        x[i] = out;
    }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int i = 0; i < SAMPLES; i++) source[i] = (float)(int16_t)next_random();
    for (int round = 0; round < ROUNDS(600); round++) {
        for (int i = 0; i < SAMPLES; i++) signal[i] = source[i] + (float)round;
        for (int stage = 0; stage < STAGES; stage++)
            biquad(signal, 0.21F, 0.37F + (float)stage * 0.01F, 0.19F, 0.55F, -0.31F);
        hash = fold_bytes(hash, &signal[SAMPLES - 8], 8 * sizeof *signal);
    }
    return hash;
}
