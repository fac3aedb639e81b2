// Scatters and gathers. The loops over bytes say what they do. Fast code finds all the memory first, in one piece, and
// moves whole elements where it can.
#pragma once

#include "hvx/permute.h"

// The addresses from `base` to `base + last` make the region. Bytes that fall outside it are dropped.
typedef struct Elements {
    uint32_t base, last;
    unsigned size;
    VectorPair offsets; // a word for each
} Elements;

// A region holds whole elements of `size` bytes.
INLINE Elements elements_in(uint32_t Rt, uint32_t Mu, unsigned size, VectorPair offsets) {
    return (Elements){Rt & -size, Mu | (size - 1), size, offsets};
}

INLINE VectorPair word_offsets(Vector v) { return (VectorPair){v, v}; }
INLINE VectorPair half_offsets(Vector v) { return UNPACK(splat(0).ub, v.ub, 2); }

// Words give halfword elements their offsets as a widening instruction leaves them: the even ones in the low vector.
INLINE VectorPair paired_offsets(VectorPair v) { return UNPACK(v.hi.ub, v.lo.ub, 4); }

INLINE uint32_t element_offset(const Elements *elements, unsigned byte) {
    return ((const SlotWord *)&elements->offsets)[byte / elements->size];
}

// Where the region starts on the host, or NULL if fast code may not touch all that the elements do.
INLINE uint8_t *reach_elements(Context *cx, Access kind, const Elements *elements, bool *are_inside) {
    uint32_t low = UINT32_MAX, high = 0;
    for (unsigned i = 0; i < VLEN; i += elements->size) {
        uint32_t offset = element_offset(elements, i);
        low = offset < low ? offset : low, high = offset > high ? offset : high;
    }
    *are_inside = high <= elements->last - (elements->size - 1);
    return reach_span(cx, kind, elements->base, *are_inside ? low : 0,
                      *are_inside ? high + elements->size - 1 : elements->last);
}

// `found` starts with the bytes that are enabled, and ends with those that were gathered.
INLINE bool try_gather(Context *cx, const Elements *elements, Vector *gathered, Vector *found) {
    bool are_inside = false;
    const uint8_t *host = IS_STAGED ? NULL : reach_elements(cx, ACCESS_READ, elements, &are_inside);
    if (!IS_STAGED && !host) return false;
    for (unsigned i = 0; are_inside && i < VLEN; i += elements->size)
        memcpy(&gathered->bytes[i], host + element_offset(elements, i), elements->size);
    for (unsigned i = 0; !are_inside && i < VLEN; i++) {
        uint32_t offset = element_offset(elements, i) + i % elements->size;
        if (offset > elements->last) found->bytes[i] = 0;
        if (!found->bytes[i]) continue;
        if (!IS_STAGED) gathered->bytes[i] = host[offset];
        if (IS_STAGED && !step_gather(cx->step, &gathered->bytes[i], elements->base + offset)) return false;
    }
    if (IS_STAGED) step_mask_vtmp(cx->step, found);
    if (!IS_STAGED) vector_write(vector_register(cx, GATHER_MASK_SLOT - REG_V0), found);
    return true;
}

INLINE void put_element(uint8_t *host, uint32_t value, unsigned size, bool adds) {
    uint32_t old = 0;
    if (adds) memcpy(&old, host, size);
    value += old;
    memcpy(host, &value, size);
}

// It stores a byte at a time unless it `adds`, and then its elements must be aligned.
INLINE bool try_scatter(Context *cx, const Elements *elements, const Vector *values, const Vector *enabled, bool adds) {
    bool are_inside = false;
    uint8_t *host = IS_STAGED ? NULL : reach_elements(cx, ACCESS_WRITE, elements, &are_inside);
    if (!IS_STAGED && (!host || cx->mode == MODE_PROBE)) return host;
    bool is_plain = are_inside && (!enabled || !memchr(enabled, 0, VLEN));
    for (unsigned i = 0; is_plain && i < VLEN; i += elements->size)
        put_element(host + element_offset(elements, i),
                    elements->size == 2 ? ((const SlotHalf *)values)[i / 2] : ((const SlotWord *)values)[i / 4],
                    elements->size, adds);
    for (unsigned i = 0, size = adds ? elements->size : 1; !is_plain && i < VLEN; i += size) {
        uint32_t offset = element_offset(elements, i) + i % elements->size, value = 0;
        if (offset > elements->last || (enabled && !enabled->bytes[i])) continue;
        memcpy(&value, &values->bytes[i], size);
        if (!IS_STAGED) put_element(host + offset, value, size, adds);
        if (IS_STAGED && !step_scatter(cx->step, elements->base + offset, value, size, adds)) return false;
    }
    return true;
}

#define load_gathered(elements, gathered, found) OR_LEAVE(try_gather(cx, elements, gathered, found))
#define store_scattered(elements, values, enabled, adds) OR_LEAVE(try_scatter(cx, elements, values, enabled, adds))
