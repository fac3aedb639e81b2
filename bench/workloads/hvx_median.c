// 3x3 median: valign and byte-wide minimum and maximum.
#include "bench/workloads/image.h"

#ifdef __HVX__
typedef HVX_Vector pixels;
#define MIN Q6_Vub_vmin_VubVub
#define MAX Q6_Vub_vmax_VubVub
#else
typedef uint8_t pixels;
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define LEFT(address) (address)[-1]
#define RIGHT(address) (address)[1]
#define VEC(address) (*(address))
#endif

static inline pixels least(pixels a, pixels b, pixels c) { return MIN(MIN(a, b), c); }
static inline pixels most(pixels a, pixels b, pixels c) { return MAX(MAX(a, b), c); }
static inline pixels middle(pixels a, pixels b, pixels c) { return MAX(MIN(a, b), MIN(MAX(a, b), c)); }

KERNEL void filter_row(const uint8_t *restrict in, uint8_t *restrict out) {
    for (int x = 0; x < WIDTH; x += sizeof(pixels)) {
        pixels low[3], mid[3], high[3];
        for (int row = 0; row < 3; row++) {
            const uint8_t *p = in + (row - 1) * STRIDE + x;
            pixels a = LEFT(p), b = VEC(p), c = RIGHT(p);
            low[row] = least(a, b, c), mid[row] = middle(a, b, c), high[row] = most(a, b, c);
        }
        VEC(out + x) =
            middle(most(low[0], low[1], low[2]), middle(mid[0], mid[1], mid[2]), least(high[0], high[1], high[2]));
    }
}

static uint32_t run(void) { return filter_frames(ROUNDS(3000)); }
