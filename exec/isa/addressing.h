// Addressing modes and the shapes in which loads deliver their bytes.
#pragma once

#include "exec/isa/arithmetic.h"

// The pointer after a circular step. M holds the buffer's length and, for the older form, the log of its alignment.
INLINE uint32_t circular_add(uint32_t pointer, int32_t step, uint32_t modifier, uint32_t buffer) {
    uint32_t length = (uint32_t)zext(modifier, 17), k = modifier >> 24 & 15, start = buffer, end = buffer + length;
    if (UNLIKELY(k != 0 || length < 4)) {
        start = pointer & ~0U << (k + 2);
        end = start | length;
    }
    uint32_t next = pointer + (uint32_t)step;
    return next >= end ? next - length : next < start ? next + length : next;
}

// The signed step that M holds in bits 31:28 and 23:17.
INLINE int32_t modifier_step(uint32_t modifier) {
    return (int32_t)sext(modifier >> 28 << 7 | (modifier >> 17 & 127), 11);
}

INLINE uint32_t mirror_low_half(uint32_t pointer) {
    uint32_t low = __builtin_bswap16((uint16_t)pointer);
    low = (low & 0x0f0f) << 4 | (low >> 4 & 0x0f0f);
    low = (low & 0x3333) << 2 | (low >> 2 & 0x3333);
    low = (low & 0x5555) << 1 | (low >> 1 & 0x5555);
    return (pointer & 0xffff0000) | low;
}

INLINE uint64_t bytes_to_halves(uint64_t bytes, bool is_signed) {
    uint64_t halves = (bytes | bytes << 16) & 0x0000ffff0000ffff;
    halves = (halves | halves << 8) & 0x00ff00ff00ff00ff;
    return is_signed ? halves | (halves & 0x0080008000800080) * 0x1fe : halves;
}

// A frame record holds FP below LR, which is scrambled with FRAMEKEY.
INLINE uint64_t scramble_frame(uint64_t record, uint32_t key) { return record ^ (uint64_t)key << 32; }
