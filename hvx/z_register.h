// The Z register is a window of 256 bytes on memory, in which a byte's place is its address modulo 256. Bit 0 of a
// pointer says that the kernel takes every second pixel, where a pixel has 32 bytes.
#pragma once

#include "hvx/look_up.h"
#include "hvx/multiply.h"

// Nothing shows what bit 1 means, or what becomes of the register with shorter vectors.
INLINE bool z_is_understood(uint32_t pointer) { return VLEN == 128 && !(pointer & 2); }

// A load takes the aligned 128 bytes round its address, or only 64 at the longer stride.
INLINE VectorPair z_filled(VectorPair z, Vector loaded, uint32_t address) {
    UBytes differences = byte_numbers() ^ splat_b(address).ub, block = splat_b(address & 1 ? 0xc0 : 0x80).ub;
    return (VectorPair){.lo.ub = vmux(vtest(differences, block), z.lo.ub, loaded.ub),
                        .hi.ub = vmux(vtest(differences ^ 0x80, block), z.hi.ub, loaded.ub)};
}

// Each of a product's four vectors takes one word. The last one's ends where the pointer points.
INLINE uint32_t z_place(uint32_t pointer, unsigned vector) {
    return ((pointer & ~3U) - 4 - (3 - vector) * (32U << (pointer & 1))) % 256;
}

// z_word has that word in every lane.
#ifdef LOWERED
#define FROM_WORD(i, word) (4 * word + i % 4)

// Compiled code cannot index a register. So all four words are sought in each 16 bytes of it, and the finds are merged.
INLINE Vector z_word(VectorPair z, uint32_t pointer, unsigned vector) {
    UBytes steps = (byte_numbers() & 12) * 8, lanes = byte_numbers() & 0xf0;
    UBytes places = splat_b(z_place(pointer, 0)).ub + byte_numbers() % 4 + steps + (steps & splat_b(-(pointer & 1)).ub);
    UBytes found = look_up_in_lanes(z.lo.ub, places ^ lanes) | look_up_in_lanes(z.hi.ub, places ^ lanes ^ 0x80);
    UNROLLED for (unsigned distance = 64; distance >= 16; distance /= 2) found |= partners(found, distance);
    return (Vector){.ub = vector == 0   ? SHUFFLE(found, found, FROM_WORD, 0)
                          : vector == 1 ? SHUFFLE(found, found, FROM_WORD, 1)
                          : vector == 2 ? SHUFFLE(found, found, FROM_WORD, 2)
                                        : SHUFFLE(found, found, FROM_WORD, 3)};
}
#else
INLINE Vector z_word(VectorPair z, uint32_t pointer, unsigned vector) {
    return splat(((const SlotWord *)&z)[z_place(pointer, vector) % sizeof z / 4]);
}
#endif
