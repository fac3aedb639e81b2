// A matrix product of halves with sums in single precision, on V68's IEEE instructions. Products of halves are exact,
// so the host's results are the same to the bit.
#include "bench/workloads/workload.h"

enum { ROWS = 64, COLUMNS = 128, DEPTH = 256 };
typedef union Half {
    _Float16 value;
    uint16_t bits;
} Half;
static Half weights[ROWS][DEPTH], inputs[DEPTH][COLUMNS] ALIGNED;
static float product[ROWS][COLUMNS] ALIGNED;

KERNEL void multiply(void) {
    for (int row = 0; row < ROWS; row += 4) {
#ifdef __HVX__
        for (int column = 0; column < COLUMNS; column += VLEN / 2) {
            HVX_VectorPair sum[4] = {0};
            for (int k = 0; k < DEPTH; k++)
                for (int r = 0; r < 4; r++)
                    sum[r] = Q6_Wsf_vmpyacc_WsfVhfVhf(sum[r], VEC(&inputs[k][column]),
                                                      Q6_Vh_vsplat_R(weights[row + r][k].bits));
            for (int r = 0; r < 4; r++) {
                HVX_VectorPair ordered = Q6_W_vshuff_VVR(Q6_V_hi_W(sum[r]), Q6_V_lo_W(sum[r]), -4);
                VEC(&product[row + r][column]) = Q6_V_lo_W(ordered);
                VEC(&product[row + r][column + VLEN / 4]) = Q6_V_hi_W(ordered);
            }
        }
#else
        for (int r = row; r < row + 4; r++) {
            float sum[COLUMNS] = {0};
            for (int k = 0; k < DEPTH; k++)
                for (int column = 0; column < COLUMNS; column++)
                    sum[column] += (float)inputs[k][column].value * (float)weights[r][k].value;
            for (int column = 0; column < COLUMNS; column++) product[r][column] = sum[column];
        }
#endif
    }
}

// Of either sign, and below 2.
static void fill_halves(Half *halves, size_t count) {
    for (size_t i = 0; i < count; i++) halves[i].bits = next_random() >> 7 & 0xbfff;
}

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int row = 0; row < ROWS; row++) fill_halves(weights[row], DEPTH);
    for (int k = 0; k < DEPTH; k++) fill_halves(inputs[k], COLUMNS);
    for (int round = 0; round < ROUNDS(3000); round++) {
        weights[round & (ROWS - 1)][round & (DEPTH - 1)].bits ^= hash & 0x3ff;
        multiply();
        hash = fold_bytes(hash, &product[round & (ROWS - 1)][round & (COLUMNS - 1)], sizeof(float));
    }
    return fold_bytes(hash, product, sizeof product);
}
