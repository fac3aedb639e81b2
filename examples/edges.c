// Draws a scene, finds its edges with a Sobel filter on HVX, and writes both, side by side, as a PNG to stdout.
// It builds for either vector length.
#include "examples/freestanding.h"
#include "examples/png.h"

enum { WIDTH = 512, HEIGHT = 384, HORIZON = 170 };

// The filter reads one pixel around the scene, so that has a black margin, wide enough to keep the rows aligned.
enum { MARGIN = VLEN, STRIDE = MARGIN + 2 * WIDTH };
static _Alignas(VLEN) uint8_t canvas[1 + HEIGHT + 1][STRIDE];

static const struct Ball {
    int x, y, radius;
} balls[] = {{400, 70, 34}, {350, 205, 60}, {165, 235, 105}};

static int square(int value) { return value * value; }

// Lit balls over a chessboard floor.
static int scene(int x, int y) {
    for (const struct Ball *ball = balls; ball < balls + sizeof balls / sizeof *balls; ball++) {
        int dx = x - ball->x, dy = y - ball->y, radius = ball->radius;
        if (square(dx) + square(dy) < square(radius))
            return 255 - 105 * (square(dx + radius / 3) + square(dy + radius / 3)) / square(radius);
    }
    if (y < HORIZON) return 70 + y / 2;
    int nearness = y - HORIZON + 40;
    int column = ((x - WIDTH / 2) * 4 + 64 * nearness) / nearness, row = 1600 / nearness;
    return (column ^ row) & 1 ? 190 : 110;
}

// (a + 2b + c) / 4 in every byte, by two rounded averages.
static HVX_Vector smooth(HVX_Vector a, HVX_Vector b, HVX_Vector c) {
    return Q6_Vub_vavg_VubVub_rnd(Q6_Vub_vavg_VubVub_rnd(a, c), b);
}

static void find_edges(const uint8_t *in, uint8_t *out) {
    for (int x = 0; x < WIDTH; x += VLEN) {
        HVX_Vector left[3], centre[3], right[3];
        for (int row = 0; row < 3; row++) {
            const uint8_t *at = &in[(row - 1) * STRIDE + x];
            centre[row] = VEC(at);
            left[row] = Q6_V_vlalign_VVI(centre[row], VEC(at - VLEN), 1);
            right[row] = Q6_V_valign_VVI(x + VLEN < WIDTH ? VEC(at + VLEN) : Q6_V_vzero(), centre[row], 1);
        }
        HVX_Vector across =
            Q6_Vub_vabsdiff_VubVub(smooth(left[0], left[1], left[2]), smooth(right[0], right[1], right[2]));
        HVX_Vector down =
            Q6_Vub_vabsdiff_VubVub(smooth(left[0], centre[0], right[0]), smooth(left[2], centre[2], right[2]));
        HVX_Vector strength = Q6_Vub_vadd_VubVub_sat(across, down);
        VEC(out + x) = Q6_Vub_vadd_VubVub_sat(strength, strength);
    }
}

int main(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) canvas[1 + y][MARGIN + x] = (uint8_t)scene(x, y);
    for (int y = 0; y < HEIGHT; y++) find_edges(&canvas[1 + y][MARGIN], &canvas[1 + y][MARGIN + WIDTH]);
    return png_write(1, &canvas[1][MARGIN], STRIDE, 2 * WIDTH, HEIGHT) ? 0 : 1;
}
