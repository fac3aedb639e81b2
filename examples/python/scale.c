// An HVX kernel: samples times a Q15 gain, rounded and saturated.
#include <hexagon_types.h>
#include <stddef.h>
#include <stdint.h>

enum { LANES = sizeof(HVX_Vector) / sizeof(int16_t) };

// Both arrays are aligned. The last vector may be a part of one.
void scale(int16_t *out, const int16_t *samples, size_t count, int16_t gain) {
    int32_t gains = Q6_R_combine_RlRl(gain, gain);
    for (size_t i = 0; i < count; i += LANES) {
        HVX_Vector scaled = Q6_Vh_vmpy_VhRh_s1_rnd_sat(*(const HVX_Vector *)(samples + i), gains);
        if (count - i >= LANES)
            *(HVX_Vector *)(out + i) = scaled;
        else
            Q6_vmem_QRIV(Q6_Q_vsetq_R((count - i) * sizeof *out), out + i, scaled);
    }
}
