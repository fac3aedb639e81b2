// A bilinear enlargement of a window that moves: unaligned loads, weights that change with each row, and a shuffle. Its
// two loops are short.
#include "bench/workloads/workload.h"

enum { WIDTH = 512, HEIGHT = 96, STRIDE = WIDTH + 256, ROWS = 128, ONE = 64, STEP = 45 };
static uint8_t source[HEIGHT][STRIDE] ALIGNED, line[WIDTH + 128] ALIGNED, result[ROWS][2 * WIDTH] ALIGNED;

#ifdef __HVX__
typedef HVX_Vector Unaligned __attribute__((aligned(1)));

KERNEL void blend_rows(const uint8_t *above, const uint8_t *below, int weight) {
    int32_t weights = (weight << 8 | (ONE - weight)) * 0x10001;
    for (int x = 0; x < WIDTH + 128; x += VLEN) {
        HVX_VectorPair rows = Q6_W_vcombine_VV(*(const Unaligned *)(below + x), *(const Unaligned *)(above + x));
        HVX_VectorPair sums = Q6_Wh_vmpa_WubRb(rows, weights);
        VEC(line + x) = Q6_Vub_vasr_VhVhR_rnd_sat(Q6_V_hi_W(sums), Q6_V_lo_W(sums), 6);
    }
}

static inline HVX_Vector quarter_way(HVX_Vector near, HVX_Vector far) {
    HVX_VectorPair sums = Q6_Wh_vmpa_WubRb(Q6_W_vcombine_VV(far, near), 0x01030103);
    return Q6_Vub_vasr_VhVhR_rnd_sat(Q6_V_hi_W(sums), Q6_V_lo_W(sums), 2);
}

KERNEL void widen(uint8_t *out) {
    for (int x = 0; x < WIDTH; x += VLEN) {
        HVX_Vector left = VEC(line + x), right = Q6_V_valign_VVI(VEC(line + x + VLEN), left, 1);
        HVX_VectorPair both = Q6_W_vshuff_VVR(quarter_way(right, left), quarter_way(left, right), -1);
        VEC(out + 2 * x) = Q6_V_lo_W(both);
        VEC(out + 2 * x + VLEN) = Q6_V_hi_W(both);
    }
}
#else
KERNEL void blend_rows(const uint8_t *restrict above, const uint8_t *restrict below, int weight) {
    for (int x = 0; x < WIDTH + 128; x++)
        line[x] = (uint8_t)((uint16_t)(above[x] * (ONE - weight) + below[x] * weight + ONE / 2) / ONE);
}

KERNEL void widen(uint8_t *restrict out) {
    for (int x = 0; x < WIDTH; x++, out += 2) {
        out[0] = (uint8_t)((3 * line[x] + line[x + 1] + 2) >> 2);
        out[1] = (uint8_t)((line[x] + 3 * line[x + 1] + 2) >> 2);
    }
}
#endif

static uint32_t run(void) {
    uint32_t hash = 0;
    fill_random(source, sizeof source);
    for (int frame = 0; frame < ROUNDS(6000); frame++) {
        for (unsigned y = 0, position = hash % ONE; y < ROWS; y++, position += STEP) {
            const uint8_t *above = &source[position / ONE][frame & 127];
            blend_rows(above, above + STRIDE, position % ONE);
            widen(result[y]);
        }
        hash = fold(hash, result[frame & (ROWS - 1)][frame & (2 * WIDTH - 1)]);
    }
    return fold_bytes(hash, result, sizeof result);
}
