// Tone curve and threshold: table look-up, vector compare, mux, saturating add.
#include "bench/workloads/image.h"

static uint8_t curve[256] ALIGNED;

KERNEL void filter_row(const uint8_t *restrict in, uint8_t *restrict out) {
#ifdef __HVX__
    HVX_Vector table[256 / VLEN];
    for (int i = 0; i < 256 / VLEN; i++) table[i] = Q6_Vb_vshuff_Vb(VEC(curve + i * VLEN));
    for (int x = 0; x < WIDTH; x += VLEN) {
        HVX_Vector here = VEC(in + x), above = VEC(in + x - STRIDE);
        HVX_Vector mapped = Q6_Vb_vlut32_VbVbR(here, table[0], 0);
        for (int part = 1; part < 8; part++)
            mapped = Q6_Vb_vlut32or_VbVbVbR(mapped, here, table[part * 32 / VLEN], part);
        VEC(out + x) = Q6_V_vmux_QVV(Q6_Q_vcmp_gt_VubVub(mapped, above), mapped, Q6_Vub_vadd_VubVub_sat(mapped, above));
    }
#else
    for (int x = 0; x < WIDTH; x++) {
        uint8_t mapped = curve[in[x]], above = in[x - STRIDE];
        out[x] = mapped > above ? mapped : (uint8_t)(mapped + above > 255 ? 255 : mapped + above);
    }
#endif
}

static uint32_t run(void) {
    fill_random(curve, sizeof curve);
    return filter_frames(ROUNDS(3000));
}
