// The Hexagon side of the example: an HVX kernel, in a program that does nothing by itself.
#include "examples/freestanding.h"

// Adds two blocks of samples without wrapping around. They are aligned, and hold whole vectors.
void mix(int16_t *out, const int16_t *a, const int16_t *b, size_t count) {
    for (size_t i = 0; i < count; i += VLEN / sizeof *out) VEC(out + i) = Q6_Vh_vadd_VhVh_sat(VEC(a + i), VEC(b + i));
}

int main(void) { return 0; }
