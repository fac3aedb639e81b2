// Where the bytes of a scatter or gather lie.
#pragma once

#include "hvx/vector.h"

// The addresses from `base` to `base + last`. Bytes that fall outside it are dropped.
typedef struct Region {
    uint32_t base, last;
} Region;

// A region holds whole elements of `size` bytes.
INLINE Region region_of(uint32_t Rt, uint32_t Mu, unsigned size) { return (Region){Rt & -size, Mu | (size - 1)}; }

// Words give halfword elements their offsets as a widening instruction leaves them: the even ones in the low vector.
INLINE uint32_t paired_offset(const VectorPair *offsets, unsigned element) {
    return ((const SlotWord *)(element % 2 ? &offsets->hi : &offsets->lo))[element / 2];
}
