// Moving bytes across a vector.
#pragma once

#include "hvx/lanes.h"

// For SHUFFLE: where byte i comes from, with elements of `size` bytes.
#define FROM_EVEN(i, size) (i / size * 2 * size + i % size)
#define FROM_ODD(i, size) (FROM_EVEN(i, size) + size)
#define FROM_DEALT(i, size) (FROM_EVEN(i % (VLEN / 2), size) + i / (VLEN / 2) * size)
#define FROM_SHUFFLED(i, size) (i / size % 2 * (VLEN / 2) + i / size / 2 * size + i % size)
#define FROM_EVEN_DEALT(i, unused) (i / (VLEN / 2) * VLEN + i % (VLEN / 4) * 4 + i / (VLEN / 4) % 2 * 2)
#define FROM_LOW_HALVES(i, size) (i / size % 2 * VLEN + i / size / 2 * size + i % size)
#define FROM_HIGH_HALVES(i, size) (FROM_LOW_HALVES(i, size) + VLEN / 2)
#define FROM_PARTNER(i, distance) ((i ^ distance) % VLEN)

// Element i of `low` and of `high` make element i of the pair, which is twice as wide.
#define UNPACK(high, low, size)                                                                                 \
    (VectorPair) {                                                                                              \
        .lo.ub = SHUFFLE(high, low, FROM_LOW_HALVES, size), .hi.ub = SHUFFLE(high, low, FROM_HIGH_HALVES, size) \
    }

// Byte i is v[i ^ distance], for a power of two.
INLINE UBytes partners(UBytes v, unsigned distance) {
    switch (distance) {
    case 1: return SHUFFLE(v, v, FROM_PARTNER, 1);
    case 2: return SHUFFLE(v, v, FROM_PARTNER, 2);
    case 4: return SHUFFLE(v, v, FROM_PARTNER, 4);
    case 8: return SHUFFLE(v, v, FROM_PARTNER, 8);
    case 16: return SHUFFLE(v, v, FROM_PARTNER, 16);
    case 32: return SHUFFLE(v, v, FROM_PARTNER, 32);
    default: return SHUFFLE(v, v, FROM_PARTNER, 64);
    }
}

enum { STAGES = VLEN == 64 ? 6 : 7 };

// A network has a stage for each power of two below VLEN.
INLINE unsigned stage_distance(unsigned stage, bool rising) { return rising ? 1 << stage : VLEN / 2 >> stage; }

INLINE UBytes delta_stages(UBytes v, UBytes control, bool rising) {
    UNROLLED for (unsigned stage = 0; stage < STAGES; stage++) {
        unsigned distance = stage_distance(stage, rising);
        v = vmux(vtest(control, splat_b(distance).ub), partners(v, distance), v);
    }
    return v;
}

// The host permutes freely within groups of GROUP bytes. Byte i of permute_groups is byte index[i] of the 2 * GROUP
// that high:low have in its group.
#if X86_BYTES == 64
enum { GROUP = 64, GROUP_STAGES = 6 };

INLINE Part permute_groups(Part high, Part low, Part index) {
#ifdef __AVX512VBMI__
    return _mm512_permutex2var_epi8(low, index, high);
#else
    // The host moves only halfwords that far: fetch the one that holds each byte, then pick the byte from it.
    Part evens = _mm512_permutex2var_epi16(low, _mm512_srli_epi16(index, 1), high);
    Part odds = _mm512_permutex2var_epi16(low, _mm512_srli_epi16(index, 9), high);
    Part pick = (index & _mm512_set1_epi8(1)) | part_of(byte_numbers() & 14, 0);
    return _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(evens, pick), 0xaaaaaaaaaaaaaaaa, odds, pick);
#endif
}
#elif X86_BYTES == 32
enum { GROUP = 16, GROUP_STAGES = 4 };

// The host gives 0 for an index with its top bit set.
INLINE Part permute_groups(Part high, Part low, Part index) {
    return _mm256_shuffle_epi8(low, _mm256_add_epi8(index, _mm256_set1_epi8(0x70))) |
           _mm256_shuffle_epi8(high, _mm256_sub_epi8(index, _mm256_set1_epi8(GROUP)));
}
#else
enum { GROUP = 1 };
#endif

// Where one permute spans a vector, the network routes its indices, so a loop with a fixed control runs it only once.
INLINE UBytes delta_network(UBytes v, UBytes control, bool rising) {
#if X86_BYTES == 64
    UBytes sources = delta_stages(byte_numbers(), control, rising);
    return BY_PARTS(UBytes, permute_groups(part_of(v, PARTS - 1), part_of(v, 0), PART(sources)));
#else
    return delta_stages(v, control, rising);
#endif
}

#if X86_BYTES >= 32
// In each byte, the bits under `mask` move to the next higher one, and the highest to the lowest. Adding them to
// themselves does that, with ones in the gaps to pass the carries on. Bit 7 must be a gap.
INLINE UBytes rotate_under(UBytes mask, UBytes v) {
    UBytes sum = (v | ~mask) + (v & mask);
    return vmux(mask, sum - (UBytes)vgreater((Bytes)sum, splat_b(-1).b), v);
}

// Reverses the bits of indices into two groups.
INLINE UBytes mirror(UBytes index) {
    UBytes place = byte_numbers() % GROUP, table = {0};
    UNROLLED for (unsigned bit = 0; bit < GROUP_STAGES; bit++) table |= (place >> bit & 1) << (GROUP_STAGES - bit);
    return BY_PARTS(UBytes, permute_groups(PART(table | 1), PART(table), PART(index)));
}

// The low (0) or high (GROUP) vector after all the stages of a transposition that stay within groups. A stage exchanges
// the address bit of its distance with the one that picks the vector, so together they rotate those bits.
INLINE UBytes transpose_groups(VectorPair v, uint8_t which, uint32_t stages, bool rising) {
    UBytes moving = splat_b(stages % GROUP | GROUP).ub, place = byte_numbers() % GROUP | which;
    UBytes index = rising ? mirror(rotate_under(mirror(moving), mirror(place))) : rotate_under(moving, place);
    return BY_PARTS(UBytes, permute_groups(PART(v.hi.ub), PART(v.lo.ub), part_of(index, 0)));
}
#define TRANSPOSE_GROUPS(v, stages, rising)                                                                  \
    (VectorPair) {                                                                                           \
        .lo.ub = transpose_groups(v, 0, stages, rising), .hi.ub = transpose_groups(v, GROUP, stages, rising) \
    }
#else
#define TRANSPOSE_GROUPS(v, stages, rising) v
#endif

// vshuff (rising) and vdeal: each distance that `stages` has swaps hi[k] with lo[k + distance], where k lacks that bit.
INLINE VectorPair transpose(VectorPair v, uint32_t stages, bool rising) {
    if (rising) v = TRANSPOSE_GROUPS(v, stages, rising);
    UNROLLED for (unsigned stage = 0; stage < STAGES; stage++) {
        unsigned distance = stage_distance(stage, rising);
        if (distance < GROUP || !(stages & distance)) continue;
        UBytes upper = vtest(byte_numbers(), splat_b(distance).ub);
        v = (VectorPair){.lo.ub = vmux(upper, partners(v.hi.ub, distance), v.lo.ub),
                         .hi.ub = vmux(upper, v.hi.ub, partners(v.lo.ub, distance))};
    }
    return rising ? v : TRANSPOSE_GROUPS(v, stages, rising);
}

#if X86_BYTES
INLINE Part align_parts(Part high, Part low, unsigned offset, unsigned extra) {
#if X86_BYTES == 64
    return permute_groups(high, low, part_of(byte_numbers() + (uint8_t)(offset % GROUP + extra), 0));
#elif X86_BYTES == 32
    Part middle = _mm256_permute2x128_si256(low, high, 0x21);
    Part index = part_of(byte_numbers() % GROUP + (uint8_t)(offset % GROUP + extra), 0);
    return permute_groups(offset & GROUP ? high : middle, offset & GROUP ? middle : low, index);
#else
    Part middle = {low[1], high[0]};
    int bits = 8 * (int)(offset % 8 + extra);
    return _mm_slli_epi64(offset & 8 ? high : middle, 64 - bits) | _mm_srli_epi64(offset & 8 ? middle : low, bits);
#endif
}
#endif

// VLEN bytes of high:low, from byte offset % VLEN + extra on. `extra` is 0 or 1.
INLINE UBytes align(UBytes high, UBytes low, unsigned offset, unsigned extra) {
#if X86_BYTES
    Part row[2 * PARTS];
    UNROLLED for (unsigned i = 0; i < 2 * PARTS; i++) row[i] = part_of(i < PARTS ? low : high, i % PARTS);
    UNROLLED for (unsigned stage = 0; stage < STAGES; stage++) {
        unsigned step = stage_distance(stage, false) / X86_BYTES;
        if (!(offset & step * X86_BYTES)) continue;
        UNROLLED for (unsigned i = 0; i < 2 * PARTS; i++) row[i] = row[i < PARTS + step ? i + step : i];
    }
    return BY_PARTS(UBytes, align_parts(row[part_index + 1], row[part_index], offset, extra));
#else
    const UBytes both[] = {low, high};
    return BY_LANES(UBytes, ((const uint8_t *)both)[offset % VLEN + extra + i]);
#endif
}

INLINE UBytes align_right(UBytes high, UBytes low, unsigned bytes) { return align(high, low, bytes, 0); }
INLINE UBytes align_left(UBytes high, UBytes low, unsigned bytes) { return align(high, low, ~bytes, 1); }

// Byte i counts the set bytes of a predicate up to and including i.
INLINE UBytes prefix_sums(UBytes mask) {
    UBytes sums = mask & 1;
    UNROLLED for (unsigned stage = 0; stage < STAGES; stage++) sums += align_left(sums, (UBytes){0}, 1 << stage);
    return sums;
}
