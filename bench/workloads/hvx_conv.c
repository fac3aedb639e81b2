// A quantised 3x3 depthwise convolution, as mobile networks have: widening products, then a 32-bit fixed-point scale.
#include "bench/workloads/workload.h"

enum { SIDE = 28, CHANNELS = 128, TAPS = 9, ZERO_POINT = 120 };
static uint8_t input[SIDE + 2][SIDE + 2][CHANNELS] ALIGNED, output[SIDE][SIDE][CHANNELS] ALIGNED;
static int8_t weights[TAPS][CHANNELS] ALIGNED;

#ifdef __HVX__
static inline HVX_Vector scale(HVX_Vector sum, HVX_Vector multiplier) {
    return Q6_Vw_vmpyoacc_VwVwVh_s1_rnd_sat_shift(Q6_Vw_vmpye_VwVuh(sum, multiplier), sum, multiplier);
}

static inline HVX_Vector requantise(HVX_VectorPair sums, int32_t multiplier, int shift) {
    HVX_Vector factor = Q6_V_vsplat_R(multiplier);
    HVX_Vector halves = Q6_Vh_vasr_VwVwR_rnd_sat(scale(Q6_V_hi_W(sums), factor), scale(Q6_V_lo_W(sums), factor), shift);
    return Q6_Vh_vadd_VhVh_sat(halves, Q6_V_vsplat_R(ZERO_POINT * 0x10001));
}

static inline void convolve_pixel(int y, int x, int32_t multiplier, int shift) {
    for (int c = 0; c < CHANNELS; c += VLEN) {
        HVX_VectorPair last = Q6_Wh_vmpy_VubVb(VEC(&input[y + 2][x + 2][c]), VEC(&weights[TAPS - 1][c]));
        HVX_VectorPair evens = Q6_Ww_vsxt_Vh(Q6_V_lo_W(last)), odds = Q6_Ww_vsxt_Vh(Q6_V_hi_W(last));
        for (int tap = 0; tap < TAPS - 1; tap += 2) {
            HVX_VectorPair a = Q6_Wh_vmpy_VubVb(VEC(&input[y + tap / 3][x + tap % 3][c]), VEC(&weights[tap][c]));
            HVX_VectorPair b =
                Q6_Wh_vmpy_VubVb(VEC(&input[y + (tap + 1) / 3][x + (tap + 1) % 3][c]), VEC(&weights[tap + 1][c]));
            evens = Q6_Ww_vadd_WwWw(evens, Q6_Ww_vadd_VhVh(Q6_V_lo_W(a), Q6_V_lo_W(b)));
            odds = Q6_Ww_vadd_WwWw(odds, Q6_Ww_vadd_VhVh(Q6_V_hi_W(a), Q6_V_hi_W(b)));
        }
        VEC(&output[y][x][c]) =
            Q6_Vub_vsat_VhVh(requantise(odds, multiplier, shift), requantise(evens, multiplier, shift));
    }
}
#else
static inline void convolve_pixel(int y, int x, int32_t multiplier, int shift) {
    for (int c = 0; c < CHANNELS; c++) {
        int32_t sum = 0;
        for (int tap = 0; tap < TAPS; tap++) sum += input[y + tap / 3][x + tap % 3][c] * weights[tap][c];
        int32_t scaled = (int32_t)(((int64_t)sum * multiplier + (1 << 30)) >> 31);
        int32_t value = ((scaled + (1 << shift >> 1)) >> shift) + ZERO_POINT;
        output[y][x][c] = (uint8_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value);
    }
}
#endif

KERNEL void convolve(int32_t multiplier, int shift) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) convolve_pixel(y, x, multiplier, shift);
}

static uint32_t run(void) {
    uint32_t hash = 0;
    fill_random(input, sizeof input);
    fill_random(weights, sizeof weights);
    for (int layer = 0; layer < ROUNDS(1500); layer++) {
        convolve((int32_t)(hash >> 2 | 1 << 30), 7 + (layer & 3));
        hash = fold(hash, output[layer & 15][layer >> 4 & 15][layer & (CHANNELS - 1)]);
    }
    return fold_bytes(hash, output, sizeof output);
}
