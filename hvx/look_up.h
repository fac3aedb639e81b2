// Table look-ups. Each instruction serves one segment of a 256-entry table: 32 bytes or 16 halfwords, which lie
// interleaved with another segment in 64 bytes of the vector. An index outside the segment gives 0.
#pragma once

#include "hvx/permute.h"

// Whether the segment is the odd one of the two.
INLINE unsigned is_odd_segment(uint32_t segment) { return segment / (VLEN / 64) % 2; }

#if X86_BYTES >= 32
// The 64 bytes that hold the segment, in every 64 bytes of the result.
INLINE UBytes segment_bytes(UBytes table, uint32_t segment) {
    enum { BLOCK = 64 / sizeof(Part) };
    return BY_PARTS(UBytes, segment % 2 ? part_of(table, PARTS - BLOCK + part_index % BLOCK)
                                        : part_of(table, part_index % BLOCK));
}

// Each 16 bytes look among their own entries. The host gives 0 for an index with its top bit set.
INLINE UBytes look_up_in_lanes(UBytes entries, UBytes index) {
    index = vadd_sat(index, splat_b(0x70).ub);
    return BY_PARTS(UBytes, X86(shuffle_epi8)(PART(entries), PART(index)));
}

// Sixteen entries, in every 16 bytes.
INLINE UBytes look_up_group(Part entries, UBytes index) { return look_up_in_lanes(BY_PARTS(UBytes, entries), index); }
#endif

// look_up_strided gives bytes[index * stride + first] where the index is below 64 / stride.
#if X86_BYTES == 64 && defined(__AVX512VBMI__)
INLINE UBytes look_up_strided(UBytes bytes, uint8_t stride, uint8_t first, UBytes index) {
    UBytes count = splat_b(64 / stride).ub; // The entries from there on are 0, for the indices that are too high.
    Part entries = _mm512_permutexvar_epi8(part_of(byte_numbers() * stride + first, 0), part_of(bytes, 0)) &
                   part_of(vgreater(count, byte_numbers()), 0);
    return BY_PARTS(UBytes, _mm512_permutexvar_epi8(PART(vmin(index, count)), entries));
}
#elif X86_BYTES == 64
INLINE UBytes look_up_strided(UBytes bytes, uint8_t stride, uint8_t first, UBytes index) {
    Part table = part_of(bytes, 0), entries = permute_groups(table, table, part_of(byte_numbers() * stride + first, 0));
    Part low = _mm512_shuffle_i32x4(entries, entries, 0), high = _mm512_shuffle_i32x4(entries, entries, 0x55);
    UBytes found = look_up_group(low, index);
    return stride == 2 ? found | look_up_group(high, index ^ 16) : found;
}
#elif X86_BYTES == 32
INLINE UBytes look_up_strided(UBytes bytes, uint8_t stride, uint8_t first, UBytes index) {
    Part pick = part_of(byte_numbers() * stride % GROUP + first, 0);
    Part low = _mm256_shuffle_epi8(part_of(bytes, 0), pick), high = _mm256_shuffle_epi8(part_of(bytes, 1), pick);
    if (stride == 2)
        return look_up_group(_mm256_permute4x64_epi64(low, 0x88), index) |
               look_up_group(_mm256_permute4x64_epi64(high, 0x88), index ^ GROUP);
    Part entries = _mm256_blend_epi32(low, high, 0x22);
    return look_up_group(_mm256_permutevar8x32_epi32(entries, _mm256_setr_epi32(0, 4, 1, 5, 0, 4, 1, 5)), index);
}
#endif

// Byte `which` of each entry that `index` names. An entry has `size` bytes.
INLINE UBytes look_up(UBytes table, uint32_t segment, unsigned size, unsigned which, UBytes index) {
    unsigned entries = 32 / size, first = is_odd_segment(segment) * size + which;
    index ^= (uint8_t)(segment * entries);
#if X86_BYTES >= 32
    return look_up_strided(segment_bytes(table, segment), 2 * size, first, index);
#else
    const Vector from = {.ub = table};
    uint8_t all[256] = {0};
    for (unsigned i = 0; i < entries; i++) all[i] = from.bytes[segment * 64 % VLEN + i * 2 * size + first];
    return BY_LANES(UBytes, all[LANE(index)]);
#endif
}

INLINE UBytes vlut32(UBytes index, UBytes table, uint32_t segment) { return look_up(table, segment, 1, 0, index); }

// The even indices fill the low vector.
INLINE VectorPair vlut16(UBytes index, UBytes table, uint32_t segment) {
    UBytes low = look_up(table, segment, 2, 0, index), high = look_up(table, segment, 2, 1, index);
    return (VectorPair){.lo = narrow(even(high), even(low)), .hi = narrow(odd(high), odd(low))};
}

// For :nomatch, which treats every index as lying in the segment.
INLINE UBytes into_segment(UBytes index, uint32_t segment, uint8_t entries) {
    return (index & (uint8_t)(entries - 1)) | (uint8_t)(segment * entries);
}
