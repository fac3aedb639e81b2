// A bytecode machine and a tree walk: indirect jumps, calls and returns.
#include "bench/workloads/workload.h"

enum { PROGRAM = 256, NODES = 1023 };
static uint8_t program[PROGRAM];
static struct node {
    struct node *left, *right;
    uint32_t value;
} nodes[NODES];

KERNEL uint32_t walk(const struct node *n, uint32_t seed) {
    if (!n) return seed;
    uint32_t left = walk(n->left, seed + n->value);
    return left * 3 + (walk(n->right, left) >> 1);
}

KERNEL uint32_t interpret(uint32_t *r, uint32_t a) {
    for (int pc = 0; pc < PROGRAM; pc++) {
        uint32_t *operand = &r[program[pc] >> 4];
        switch (program[pc] & 15) {
        case 0: a += *operand; break;
        case 1: a -= *operand; break;
        case 2: a ^= *operand; break;
        case 3: a *= *operand | 1; break;
        case 4: *operand = a; break;
        case 5: a = a << 3 | a >> 29; break;
        case 6: *operand += a >> 7; break;
        case 7: a = ~a; break;
        case 8: a += a < *operand; break;
        case 9: *operand ^= (uint32_t)pc; break;
        case 10: a += (uint32_t)__builtin_popcount(*operand); break;
        case 11: a ^= a >> 11; break;
        case 12: a += r[a & 15]; break;
        default: a += 0x9e3779b9; break;
        }
    }
    return a;
}

static uint32_t run(void) {
    uint32_t registers[16], a = 1;
    fill_random(program, sizeof program);
    fill_random(registers, sizeof registers);
    for (int i = 0; i < NODES; i++) {
        nodes[i].value = next_random();
        if (2 * i + 2 < NODES) nodes[i].left = &nodes[2 * i + 1], nodes[i].right = &nodes[2 * i + 2];
    }
    for (int round = 0; round < ROUNDS(16000); round++) {
        for (int i = 0; i < 8; i++) a = interpret(registers, a);
        a = walk(nodes, a);
    }
    return a;
}
