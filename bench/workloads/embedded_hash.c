// SHA-256's compression, fed a byte at a time, and a CRC by table. The constants are arbitrary.
#include "bench/workloads/workload.h"

typedef struct Hasher {
    uint32_t state[8], filled;
    uint8_t block[64];
} Hasher;

static uint32_t constants[64], crc_table[256];
static uint8_t message[1000];

static uint32_t rotate(uint32_t x, unsigned count) { return x >> count | x << (32 - count); }

KERNEL void compress(Hasher *hasher) {
    uint32_t w[64], v[8];
    for (size_t i = 0; i < 16; i++) {
        const uint8_t *bytes = &hasher->block[4 * i];
        w[i] = (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 8; i++) v[i] = hasher->state[i];
    for (int i = 0; i < 64; i++) {
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                         ((v[4] & v[5]) ^ (~v[4] & v[6])) + constants[i] + w[i];
        uint32_t second =
            (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        v[7] = v[6], v[6] = v[5], v[5] = v[4], v[4] = v[3] + first;
        v[3] = v[2], v[2] = v[1], v[1] = v[0], v[0] = first + second;
    }
    for (int i = 0; i < 8; i++) hasher->state[i] += v[i];
}

KERNEL void absorb(Hasher *hasher, uint8_t byte) {
    hasher->block[hasher->filled++] = byte;
    if (hasher->filled == sizeof hasher->block) compress(hasher), hasher->filled = 0;
}

KERNEL uint32_t crc(uint32_t sum, const uint8_t *bytes, size_t size) {
    while (size--) sum = crc_table[(sum ^ *bytes++) & 0xff] ^ sum >> 8;
    return sum;
}

static uint32_t run(void) {
    static Hasher hasher;
    uint32_t sum = 0;
    fill_random(constants, sizeof constants);
    fill_random(crc_table, sizeof crc_table);
    fill_random(message, sizeof message);
    for (int round = 0; round < ROUNDS(20000); round++) {
        for (size_t i = 0; i < sizeof message; i++) absorb(&hasher, message[i]);
        sum = crc(sum ^ hasher.state[0], message, sizeof message / 4);
    }
    return sum;
}
