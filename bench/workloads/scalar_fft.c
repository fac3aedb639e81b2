// Q15 butterflies with saturation: hardware loops, 16-bit multiplies, the overflow flag.
#include "bench/workloads/workload.h"

enum { POINTS = 1024 };
typedef struct {
    int16_t re, im;
} complex16;
static complex16 input[POINTS], data[POINTS], twiddle[POINTS / 2];

static inline int16_t saturate(int32_t x) {
#ifdef __hexagon__
    return (int16_t)__builtin_HEXAGON_A2_sath(x);
#else
    return (int16_t)(x > 32767 ? 32767 : x < -32768 ? -32768 : x);
#endif
}

KERNEL void transform(complex16 *x) {
    for (int half = POINTS / 2, step = 1; half; half >>= 1, step <<= 1)
        for (int base = 0; base < POINTS; base += 2 * half)
            for (int k = 0; k < half; k++) {
                complex16 a = x[base + k], b = x[base + k + half], w = twiddle[k * step];
                int32_t re = (a.re - b.re) >> 1, im = (a.im - b.im) >> 1;
                x[base + k] = (complex16){saturate(a.re + b.re), saturate(a.im + b.im)};
                x[base + k + half] =
                    (complex16){saturate((re * w.re - im * w.im) >> 14), saturate((re * w.im + im * w.re) >> 14)};
            }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    fill_random(input, sizeof input);
    fill_random(twiddle, sizeof twiddle);
    for (int i = 0; i < POINTS / 2; i++) twiddle[i].re >>= 1, twiddle[i].im >>= 1;
    for (int round = 0; round < ROUNDS(16000); round++) {
        for (int i = 0; i < POINTS; i++) data[i] = (complex16){input[i].re ^ round, input[i].im};
        transform(data);
        hash = fold_bytes(hash, &data[round & (POINTS - 1)], sizeof *data);
    }
    return hash;
}
