// Softmax in qf32: a row's greatest element, a polynomial for each exponential, their sum, and a scaling. qfloat rounds
// unlike the host, so the result is a hash of what must hold on both.
#include "bench/workloads/workload.h"

enum { ROWS = 16, LENGTH = 2048, DEGREE = 5 };
static float logits[ROWS][LENGTH] ALIGNED, shares[LENGTH] ALIGNED;

static const float LOG2_E = 1.44269504F;
static const float POWERS_OF_TWO[DEGREE + 1] = {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F,
                                                0.24022651F,   0.69314718F,   1};

typedef union Single {
    float value;
    uint32_t bits;
} Single;

#ifdef __HVX__
enum { LANES = VLEN / 4 };
static HVX_Vector every(float value) { return Q6_V_vsplat_R((int)(Single){value}.bits); }

KERNEL void softmax(const float *row) {
    HVX_Vector greatest = VEC(row), sum = Q6_V_vzero();
    for (int i = LANES; i < LENGTH; i += LANES) greatest = Q6_Vsf_vmax_VsfVsf(greatest, VEC(row + i));
    for (int step = 4; step < VLEN; step *= 2) greatest = Q6_Vsf_vmax_VsfVsf(greatest, Q6_V_vror_VR(greatest, step));
    for (int i = 0; i < LENGTH; i += LANES) {
        HVX_Vector difference = Q6_Vsf_equals_Vqf32(Q6_Vqf32_vsub_VsfVsf(VEC(row + i), greatest));
        HVX_Vector power = Q6_Vqf32_vmpy_VsfVsf(difference, every(LOG2_E));
        HVX_Vector whole = Q6_Vw_equals_Vsf(Q6_Vsf_equals_Vqf32(Q6_Vqf32_vsub_Vqf32Vsf(power, every(0.5F))));
        HVX_Vector rest = Q6_Vqf32_vsub_Vqf32Vsf(power, Q6_Vsf_equals_Vw(whole));
        HVX_Vector result = Q6_Vqf32_vadd_VsfVsf(every(POWERS_OF_TWO[0]), Q6_V_vzero());
        for (int term = 1; term <= DEGREE; term++)
            result = Q6_Vqf32_vadd_Vqf32Vsf(Q6_Vqf32_vmpy_Vqf32Vqf32(result, rest), every(POWERS_OF_TWO[term]));
        VEC(shares + i) = Q6_Vw_vaslacc_VwVwR(Q6_Vsf_equals_Vqf32(result), whole, 23);
        sum = Q6_Vqf32_vadd_Vqf32Vsf(sum, VEC(shares + i));
    }
    for (int step = 4; step < VLEN; step *= 2) sum = Q6_Vqf32_vadd_Vqf32Vqf32(sum, Q6_V_vror_VR(sum, step));
    HVX_Vector scale = every(1 / (Single){.bits = (uint32_t)Q6_R_vextract_VR(Q6_Vsf_equals_Vqf32(sum), 0)}.value);
    for (int i = 0; i < LENGTH; i += LANES)
        VEC(shares + i) = Q6_Vsf_equals_Vqf32(Q6_Vqf32_vmpy_VsfVsf(VEC(shares + i), scale));
}
#else
KERNEL void softmax(const float *row) {
#pragma clang fp reassociate(on)
    float greatest = row[0], sum = 0;
    for (int i = 1; i < LENGTH; i++) greatest = __builtin_fmaxf(greatest, row[i]);
    for (int i = 0; i < LENGTH; i++) {
        float power = (row[i] - greatest) * LOG2_E, result = POWERS_OF_TWO[0];
        int32_t whole = (int32_t)(power - 0.5F);
        for (int term = 1; term <= DEGREE; term++) result = result * (power - (float)whole) + POWERS_OF_TWO[term];
        shares[i] = (Single){.bits = (Single){result}.bits + ((uint32_t)whole << 23)}.value;
        sum += shares[i];
    }
    for (int i = 0; i < LENGTH; i++) shares[i] *= 1 / sum;
}
#endif

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < LENGTH; i++) logits[row][i] = (float)(next_random() % 4096) / 256;
    for (int round = 0; round < ROUNDS(100000); round++) {
        softmax(logits[round % ROWS]);
        hash = fold(hash, shares[round % LENGTH] > 1.0F / LENGTH);
    }
    float total = 0;
    for (int i = 0; i < LENGTH; i++) total += shares[i];
    return fold(hash, (uint32_t)(total * 1000 + 0.5F));
}
