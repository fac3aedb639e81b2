#include "exec/isa/float.h"

float soft_fma_raising(uint32_t *usr, float x, float s, float t) {
    return sf_value(raise_flags(usr, soft_fma(sf_bits(x), sf_bits(s), sf_bits(t), 0, rounding_of(*usr))));
}

float soft_single_nan(void) { return sf_value(nan_of(SF)); }
