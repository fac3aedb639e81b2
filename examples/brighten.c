// Brightens a picture on HVX, with a bug: a highlight comes out dark. docs/debugger.md hunts it down.
#include "examples/freestanding.h"

enum { WIDTH = 256, HEIGHT = 64 };
_Alignas(VLEN) uint8_t input[HEIGHT][WIDTH], output[HEIGHT][WIDTH];

__attribute__((noinline)) static void brighten(const uint8_t *in, uint8_t *out, int amount) {
    HVX_Vector gain = Q6_V_vsplat_R(amount * 0x01010101);
#pragma nounroll
    for (int x = 0; x < WIDTH; x += VLEN) {
        HVX_Vector lifted = Q6_Vb_vadd_VbVb(VEC(in + x), gain);
        VEC(out + x) = Q6_Vub_vmax_VubVub(lifted, gain);
    }
}

int main(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) input[y][x] = (uint8_t)(x / 2 + y);
    input[20][100] = 230; // a highlight
    for (int y = 0; y < HEIGHT; y++) brighten(input[y], output[y], 32);
    return output[20][100] < input[20][100];
}
