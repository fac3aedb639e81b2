// 3x3 binomial blur: valign, widening multiply-accumulate, narrowing shift.
#include "bench/workloads/image.h"

KERNEL void filter_row(const uint8_t *restrict in, uint8_t *restrict out) {
#ifdef __HVX__
    for (int x = 0; x < WIDTH; x += VLEN) {
        HVX_VectorPair sum = Q6_W_vcombine_VV(Q6_V_vzero(), Q6_V_vzero());
        for (int dy = -1; dy <= 1; dy++) {
            const uint8_t *p = in + dy * STRIDE + x;
            int32_t edge = dy ? 0x01010101 : 0x02020202;
            sum = Q6_Wh_vmpaacc_WhWubRb(sum, Q6_W_vcombine_VV(LEFT(p), RIGHT(p)), edge);
            sum = Q6_Wh_vmpyacc_WhVubRb(sum, VEC(p), 2 * edge);
        }
        VEC(out + x) = Q6_Vub_vasr_VhVhR_rnd_sat(Q6_V_hi_W(sum), Q6_V_lo_W(sum), 4);
    }
#else
    for (int x = 0; x < WIDTH; x++) {
        uint16_t sum = 8;
        for (int dy = -1; dy <= 1; dy++) {
            const uint8_t *p = in + dy * STRIDE + x;
            sum += (dy ? 1 : 2) * (p[-1] + 2 * p[0] + p[1]);
        }
        out[x] = (uint8_t)(sum >> 4);
    }
#endif
}

static uint32_t run(void) { return filter_frames(ROUNDS(3000)); }
