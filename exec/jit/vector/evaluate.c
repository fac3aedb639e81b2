#include "exec/jit/vector/evaluate.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))
#define BINARY_CASE(name, opcode, commutes, intrinsic) \
    case V_##name: return _mm256_##intrinsic(a, b);
#define SHIFT_CASE(name, opcode, commutes, intrinsic) \
    case V_##name: return _mm256_##intrinsic(a, _mm256_castsi256_si128(b));
#define UNARY_CASE(name, opcode, commutes, intrinsic) \
    case V_##name: return _mm256_##intrinsic(a);

static WITH_AVX2 __m256i evaluate_piece(VectorOp op, __m256i a, __m256i b, __m256i c) {
    __v8su words = (__v8su)a;
    __v16hu halves = (__v16hu)a;
    switch (op) {
        BINARY_INSTRUCTIONS(BINARY_CASE)
        SHIFT_INSTRUCTIONS(SHIFT_CASE)
        UNARY_INSTRUCTIONS(UNARY_CASE)
    case V_CONVERT_F: return (__m256i)_mm256_cvtepi32_ps(a);
    case V_LEADING_ZEROS_W:
        for (unsigned i = 0; i < 8; i++) words[i] = words[i] ? (unsigned)__builtin_clz(words[i]) : 32;
        return (__m256i)words;
    case V_COUNT_ONES_H:
        for (unsigned i = 0; i < 16; i++) halves[i] = (uint16_t)__builtin_popcount(halves[i]);
        return (__m256i)halves;
    default: // V_ADD_DOT_BYTES
        for (unsigned i = 0; i < 32; i++) words[i / 4] += (unsigned)(((__v32qu)b)[i] * (int8_t)((__v32qu)c)[i]);
        return (__m256i)words;
    }
}

WITH_AVX2 void evaluate_part(VectorOp op, unsigned width, uint8_t *result, const uint8_t *const operands[3]) {
    for (unsigned at = 0; at < width; at += sizeof(__m256i)) {
        __m256i pieces[3];
        for (unsigned i = 0; i < 3; i++) memcpy(&pieces[i], operands[i] + at, sizeof(__m256i));
        pieces[0] = evaluate_piece(op, pieces[0], pieces[1], pieces[2]);
        memcpy(result + at, pieces, sizeof(__m256i));
    }
}
#else
void evaluate_part(VectorOp op, unsigned width, uint8_t *result, const uint8_t *const operands[3]) {
    (void)op, (void)width, (void)result, (void)operands;
    __builtin_trap(); // such a host has no templates
}
#endif
