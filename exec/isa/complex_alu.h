// Complex numbers, whose real part is the lower lane.
#pragma once

#include "exec/isa/arithmetic.h"

typedef struct Complex {
    int32_t real, imaginary;
} Complex;

// The low two bits of `control` multiply the number by 1, -j, j or -1.
INLINE Complex rotate_complex(int32_t real, int32_t imaginary, uint32_t control) {
    bool negate_real = control & 2, negate_imaginary = control & 1, exchange = negate_real != negate_imaginary;
    int32_t first = exchange ? imaginary : real, second = exchange ? real : imaginary;
    return (Complex){negate_real ? -first : first, negate_imaginary ? -second : second};
}

// Rotates four complex bytes, each by its own two bits of `control`, and adds them to a complex word.
INLINE uint64_t add_rotated_bytes(uint64_t sum, uint64_t bytes, uint32_t control) {
    uint32_t real = uword(sum, 0), imaginary = uword(sum, 1);
    for (int i = 0; i < 8; i += 2) {
        Complex rotated = rotate_complex(byte(bytes, i), byte(bytes, i + 1), control >> i);
        real += rotated.real;
        imaginary += rotated.imaginary;
    }
    return pair(imaginary, real);
}
