// The steps of an image filter that V68 and V69 added: products with six taps, and a narrowing shift for each lane.
#pragma once

#include "hvx/slices.h"

// Three of the eight bytes that a word of the pair has, times a word's three coefficients of ten bits.
INLINE UWords three_taps(VectorPair pixels, const unsigned bytes[3], unsigned offset, UWords coefficients) {
    UWords sum = {0};
    UNROLLED for (unsigned tap = 0; tap < 3; tap++) {
        unsigned index = bytes[tap] + offset;
        UWords pixel = (index < 4 ? pixels.lo.uw : pixels.hi.uw) >> 8 * (index % 4) & 0xff;
        UWords top = (UWords)((Words)(coefficients << (6 - 2 * tap)) >> 30);
        sum += pixel * (top << 8 | (coefficients >> 8 * tap & 0xff));
    }
    return sum;
}

// Two rows or columns of pixels meet two of coefficients. One result takes both, and the other has half of its sum.
INLINE VectorPair add_six_taps(VectorPair sum, VectorPair pixels, VectorPair taps, bool horizontal, unsigned phase) {
    bool is_late = phase & 2, is_odd = phase & 1;
    const unsigned down[3] = {!is_late, is_late ? 1 : 4, is_late ? 4 : 5};
    const unsigned across[3] = {6 - 2 * is_late, 4 - 2 * is_late, 2 - 2 * is_late};
    const unsigned *bytes = horizontal ? across : down, next = horizontal ? 1 : 2;
    UWords whole = three_taps(pixels, bytes, 0, taps.lo.uw) + three_taps(pixels, bytes, next, taps.hi.uw);
    UWords part = three_taps(pixels, bytes, is_odd ? next : 0, is_odd ? taps.lo.uw : taps.hi.uw);
    return add_wide(sum, is_odd ? whole : part, is_odd ? part : whole);
}

// Rounding adds the last bit that was shifted out, which cannot overflow.
INLINE Slice narrowed_by_lane(Slice value, Slice count, int bits, bool rounds) {
    count &= bits - 1;
    Slice shifted = (value >> count) + ((Slice)((USlice)value << 1) >> count & (int)rounds);
    Slice result = clamped(shifted, 0, (1 << bits) - 1);
#ifdef MARKS_SATURATION
    result = (result & (result == shifted)) | (SATURATED(result) & (result != shifted));
#endif
    return result;
}
