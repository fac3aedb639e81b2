// A 3x3 blur of an image on the heap, whose rows end in padding that is never written. Every row's last vectors have
// undefined lanes.
#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>

enum { VLEN = sizeof(HVX_Vector), WIDTH = 1900, HEIGHT = 200, STRIDE = 2048, FRAMES = 400 };

__attribute__((noinline)) void blur_row(const HVX_Vector *restrict in, HVX_Vector *restrict out, int width) {
    for (int x = 0; x * VLEN < width; x++) {
        HVX_VectorPair sum = Q6_W_vcombine_VV(Q6_V_vzero(), Q6_V_vzero());
        for (int y = 0; y < 3; y++) {
            const HVX_Vector *at = in + y * (STRIDE / VLEN) + x;
            HVX_VectorPair sides = Q6_W_vcombine_VV(at[0], Q6_V_valign_VVI(at[1], at[0], 2));
            int32_t edge = y == 1 ? 0x02020202 : 0x01010101;
            sum = Q6_Wh_vmpaacc_WhWubRb(sum, sides, edge);
            sum = Q6_Wh_vmpyacc_WhVubRb(sum, Q6_V_valign_VVI(at[1], at[0], 1), 2 * edge);
        }
        out[x] = Q6_Vub_vasr_VhVhR_rnd_sat(Q6_V_hi_W(sum), Q6_V_lo_W(sum), 4);
    }
}

int main(void) {
    uint8_t *in = memalign(VLEN, HEIGHT * STRIDE), *out = memalign(VLEN, HEIGHT * STRIDE);
    uint32_t hash = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) in[y * STRIDE + x] = (uint8_t)(x * y >> 3);
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int y = 0; y < HEIGHT - 2; y++)
            blur_row((HVX_Vector *)&in[y * STRIDE], (HVX_Vector *)&out[y * STRIDE], WIDTH);
        for (int x = 0; x < WIDTH - 2; x++) hash = hash * 31 + out[frame % (HEIGHT - 2) * STRIDE + x];
    }
    printf("%08x\n", hash);
}
