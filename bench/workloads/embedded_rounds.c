// The rounds of a byte-oriented block cipher, shaped as AES's: a table, a shuffle and a mix, each a small function.
#include "bench/workloads/workload.h"

static uint8_t table[256], keys[11][16];

KERNEL void substitute(uint8_t *state) {
    for (int i = 0; i < 16; i++) state[i] = table[state[i]];
}

KERNEL void shift_rows(uint8_t *state) {
    for (int row = 1; row < 4; row++) {
        uint8_t old[4];
        for (int column = 0; column < 4; column++) old[column] = state[4 * column + row];
        for (int column = 0; column < 4; column++) state[4 * column + row] = old[(column + row) & 3];
    }
}

static uint8_t twice(uint8_t x) { return (uint8_t)(x << 1 ^ (x & 0x80 ? 0x1b : 0)); }

KERNEL void mix_columns(uint8_t *state) {
    for (uint8_t *column = state; column < state + 16; column += 4) {
        uint8_t first = column[0], all = column[0] ^ column[1] ^ column[2] ^ column[3];
        for (int i = 0; i < 4; i++) column[i] ^= all ^ twice(column[i] ^ (i < 3 ? column[i + 1] : first));
    }
}

KERNEL void add_key(uint8_t *state, const uint8_t *key) {
    for (int i = 0; i < 16; i++) state[i] ^= key[i];
}

static uint32_t run(void) {
    static uint8_t state[16];
    fill_random(table, sizeof table);
    fill_random(keys, sizeof keys);
    for (int block = 0; block < ROUNDS(300000); block++) {
        state[block & 15] ^= (uint8_t)block;
        for (int round = 0; round < 11; round++) {
            substitute(state);
            shift_rows(state);
            if (round < 10) mix_columns(state);
            add_key(state, keys[round]);
        }
    }
    return fold_bytes(0, state, sizeof state);
}
