// A dictionary compressor with a stream of bits, and its decompressor.
#include "bench/workloads/workload.h"

enum { SIZE = 4096, WINDOW_BITS = 10, LENGTH_BITS = 4, SHORTEST = 3, LONGEST = SHORTEST + (1 << LENGTH_BITS) - 1 };

typedef struct Bits {
    uint8_t *at;
    uint32_t held, count;
} Bits;

static uint8_t plain[SIZE + LONGEST], packed[2 * SIZE], unpacked[SIZE + LONGEST];
static uint16_t last_seen[256];

KERNEL void put_bits(Bits *bits, uint32_t value, uint32_t count) {
    bits->held |= value << bits->count;
    for (bits->count += count; bits->count >= 8; bits->count -= 8, bits->held >>= 8) *bits->at++ = (uint8_t)bits->held;
}

KERNEL uint32_t get_bits(Bits *bits, uint32_t count) {
    for (; bits->count < count; bits->count += 8) bits->held |= (uint32_t)*bits->at++ << bits->count;
    uint32_t value = bits->held & ((1U << count) - 1);
    bits->held >>= count, bits->count -= count;
    return value;
}

KERNEL void pack(void) {
    Bits bits = {packed, 0, 0};
    for (uint32_t at = 0; at < SIZE;) {
        uint16_t *seen = &last_seen[(plain[at] * 33 ^ plain[at + 1] * 5 ^ plain[at + 2]) & 255];
        uint32_t distance = at - *seen, length = 0;
        while (distance - 1 < (1U << WINDOW_BITS) - 1 && length < LONGEST &&
               plain[*seen + length] == plain[at + length])
            length++;
        *seen = (uint16_t)at;
        put_bits(&bits, length >= SHORTEST, 1);
        if (length >= SHORTEST)
            put_bits(&bits, distance << LENGTH_BITS | (length - SHORTEST), WINDOW_BITS + LENGTH_BITS), at += length;
        else
            put_bits(&bits, plain[at++], 8);
    }
    put_bits(&bits, 0, 7);
}

KERNEL void unpack(void) {
    Bits bits = {packed, 0, 0};
    for (uint8_t *at = unpacked; at < unpacked + SIZE;) {
        if (!get_bits(&bits, 1)) {
            *at++ = (uint8_t)get_bits(&bits, 8);
            continue;
        }
        uint32_t length = get_bits(&bits, LENGTH_BITS) + SHORTEST;
        for (const uint8_t *from = at - get_bits(&bits, WINDOW_BITS); length--;) *at++ = *from++;
    }
}

static uint32_t run(void) {
    uint32_t hash = 0;
    for (int i = 0; i < SIZE; i++)
        plain[i] = i > 40 && next_random() & 7 ? plain[i - 8 - (i >> 4 & 31)] : next_random() & 31;
    for (int round = 0; round < ROUNDS(6000); round++) {
        plain[round * 7 & (SIZE - 1)] ^= 1;
        pack();
        unpack();
        hash = fold(hash, unpacked[round & (SIZE - 1)]);
    }
    return hash;
}
