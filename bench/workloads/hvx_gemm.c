// Quantised matrix product, u8 by i8 into i32: the vrmpy inner loop of neural-network kernels.
#include "bench/workloads/workload.h"

enum { ROWS = 64, COLUMNS = 128, DEPTH = 256 };
static union {
    int8_t byte[DEPTH];
    int32_t quad[DEPTH / 4];
} weights[ROWS];
static uint8_t inputs[DEPTH / 4][COLUMNS][4] ALIGNED;
static int32_t product[ROWS][COLUMNS] ALIGNED;

KERNEL void multiply(void) {
    for (int row = 0; row < ROWS; row += 4) {
#ifdef __HVX__
        for (int column = 0; column < COLUMNS; column += VLEN / 4) {
            HVX_Vector sum[4] = {Q6_V_vzero(), Q6_V_vzero(), Q6_V_vzero(), Q6_V_vzero()};
            for (int k = 0; k < DEPTH / 4; k++)
                for (int r = 0; r < 4; r++)
                    sum[r] = Q6_Vw_vrmpyacc_VwVubRb(sum[r], VEC(inputs[k][column]), weights[row + r].quad[k]);
            for (int r = 0; r < 4; r++) VEC(&product[row + r][column]) = sum[r];
        }
#else
        for (int r = row; r < row + 4; r++) {
            int32_t sum[COLUMNS] = {0};
            for (int k = 0; k < DEPTH / 4; k++) {
                const int8_t *w = &weights[r].byte[4 * k];
                for (int column = 0; column < COLUMNS; column++) {
                    const uint8_t *in = inputs[k][column];
                    sum[column] += in[0] * w[0] + in[1] * w[1] + in[2] * w[2] + in[3] * w[3];
                }
            }
            for (int column = 0; column < COLUMNS; column++) product[r][column] = sum[column];
        }
#endif
    }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    fill_random(weights, sizeof weights);
    fill_random(inputs, sizeof inputs);
    for (int round = 0; round < ROUNDS(3000); round++) {
        weights[round & (ROWS - 1)].byte[round & (DEPTH - 1)] ^= (int8_t)hash;
        multiply();
        hash = fold(hash, (uint32_t)product[round & (ROWS - 1)][round & (COLUMNS - 1)]);
    }
    return fold_bytes(hash, product, sizeof product);
}
