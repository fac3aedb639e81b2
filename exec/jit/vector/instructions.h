// The operations of vector code. Each works on a part: as much of a guest's vector as one host register holds.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_PART_BYTES = 64, LANE_BYTES = 16 }; // most host instructions keep within lanes of that size

// The host's instructions of two operands, as X(name, opcode with its map, whether it commutes, intrinsic). Those for
// bytes, halfwords and words stand in that order.
#define BINARY_INSTRUCTIONS(X)              \
    X(ADD_B, 0x1fc, true, add_epi8)         \
    X(ADD_H, 0x1fd, true, add_epi16)        \
    X(ADD_W, 0x1fe, true, add_epi32)        \
    X(SUB_B, 0x1f8, false, sub_epi8)        \
    X(SUB_H, 0x1f9, false, sub_epi16)       \
    X(SUB_W, 0x1fa, false, sub_epi32)       \
    X(ADD_SAT_B, 0x1ec, true, adds_epi8)    \
    X(ADD_SAT_H, 0x1ed, true, adds_epi16)   \
    X(ADD_SAT_UB, 0x1dc, true, adds_epu8)   \
    X(ADD_SAT_UH, 0x1dd, true, adds_epu16)  \
    X(SUB_SAT_B, 0x1e8, false, subs_epi8)   \
    X(SUB_SAT_H, 0x1e9, false, subs_epi16)  \
    X(SUB_SAT_UB, 0x1d8, false, subs_epu8)  \
    X(SUB_SAT_UH, 0x1d9, false, subs_epu16) \
    X(OR, 0x1eb, true, or_si256)            \
    X(XOR, 0x1ef, true, xor_si256)          \
    X(AND, 0x1db, true, and_si256)          \
    X(AND_NOT, 0x1df, false, andnot_si256)  \
    X(MUL_H, 0x1d5, true, mullo_epi16)      \
    X(MUL_W, 0x240, true, mullo_epi32)      \
    X(MUL_EVENS, 0x228, true, mul_epi32)    \
    X(MUL_HIGH, 0x1e5, true, mulhi_epi16)   \
    X(MUL_ROUND, 0x20b, true, mulhrs_epi16) \
    X(DOT_H, 0x1f5, true, madd_epi16)       \
    X(DOT_B, 0x204, false, maddubs_epi16)   \
    X(MIN_B, 0x238, true, min_epi8)         \
    X(MIN_H, 0x1ea, true, min_epi16)        \
    X(MIN_W, 0x239, true, min_epi32)        \
    X(MIN_UB, 0x1da, true, min_epu8)        \
    X(MIN_UH, 0x23a, true, min_epu16)       \
    X(MIN_UW, 0x23b, true, min_epu32)       \
    X(MAX_B, 0x23c, true, max_epi8)         \
    X(MAX_H, 0x1ee, true, max_epi16)        \
    X(MAX_W, 0x23d, true, max_epi32)        \
    X(MAX_UB, 0x1de, true, max_epu8)        \
    X(MAX_UH, 0x23e, true, max_epu16)       \
    X(MAX_UW, 0x23f, true, max_epu32)       \
    X(AVERAGE_UB, 0x1e0, true, avg_epu8)    \
    X(AVERAGE_UH, 0x1e3, true, avg_epu16)   \
    X(EQUAL_B, 0x174, true, cmpeq_epi8)     \
    X(EQUAL_H, 0x175, true, cmpeq_epi16)    \
    X(EQUAL_W, 0x176, true, cmpeq_epi32)    \
    X(GREATER_B, 0x164, false, cmpgt_epi8)  \
    X(GREATER_H, 0x165, false, cmpgt_epi16) \
    X(GREATER_W, 0x166, false, cmpgt_epi32) \
    X(PACK_B, 0x163, false, packs_epi16)    \
    X(PACK_UB, 0x167, false, packus_epi16)  \
    X(PACK_H, 0x16b, false, packs_epi32)    \
    X(PACK_UH, 0x22b, false, packus_epi32)  \
    X(LOOK_UP, 0x200, false, shuffle_epi8)  \
    X(SHL_EACH, 0x247, false, sllv_epi32)   \
    X(SHR_EACH, 0x245, false, srlv_epi32)   \
    X(SAR_EACH, 0x246, false, srav_epi32)

// These shift all lanes by the low 64 bits of their second operand.
#define SHIFT_INSTRUCTIONS(X)         \
    X(SHL_H, 0x1f1, false, sll_epi16) \
    X(SHL_W, 0x1f2, false, sll_epi32) \
    X(SHR_H, 0x1d1, false, srl_epi16) \
    X(SHR_W, 0x1d2, false, srl_epi32) \
    X(SAR_H, 0x1e1, false, sra_epi16) \
    X(SAR_W, 0x1e2, false, sra_epi32)

#define UNARY_INSTRUCTIONS(X)         \
    X(ABS_B, 0x21c, false, abs_epi8)  \
    X(ABS_H, 0x21d, false, abs_epi16) \
    X(ABS_W, 0x21e, false, abs_epi32)

// On single precision. The back end runs what needs_float_mode in the default mode, and hides its flags from the guest.
#define FLOAT_INSTRUCTIONS(X)      \
    X(ADD_F, 0x158, false, add_ps) \
    X(SUB_F, 0x15c, false, sub_ps) \
    X(MUL_F, 0x159, false, mul_ps)

#define LIST_VECTOR_OP(name, opcode, commutes, intrinsic) V_##name,

typedef enum VectorOp {
    // Without operands.
    V_CONSTANT,
    V_LOAD,    // `imm` bytes, repeated to fill the part
    V_SHUFFLE, // any bytes of any parts; it becomes some of the instructions below
    V_NOTHING,

    // With one.
    UNARY_INSTRUCTIONS(LIST_VECTOR_OP) //
    V_LEADING_ZEROS_W,                 // AVX-512 alone has this and the next
    V_COUNT_ONES_H,
    V_CONVERT_F, // from words that it holds exactly
    V_WIDEN_F,   // from half precision, in the low half of the part
    V_SHL_H_BY,  // these six shift by `imm`, in the order of SHIFT_INSTRUCTIONS
    V_SHL_W_BY,
    V_SHR_H_BY,
    V_SHR_W_BY,
    V_SAR_H_BY,
    V_SAR_W_BY,
    V_PICK_WORDS, // in each lane, by `imm`
    V_COPY,
    V_STORE,
    V_SELDOM, // only in templates
    V_GUARD,  // bails out unless its operand is zero

    // With two.
    BINARY_INSTRUCTIONS(LIST_VECTOR_OP) SHIFT_INSTRUCTIONS(LIST_VECTOR_OP) //
    FLOAT_INSTRUCTIONS(LIST_VECTOR_OP)                                     //
    V_INTERLEAVE, // the low or the high halves of lanes; `imm` is the host's opcode
    V_ALIGN,      // each lane of a:b from byte `imm` on
    V_BLEND_HALVES,
    V_BLEND_WORDS,
    V_PAIR_WORDS, // two from each lane of a, then two from b's
    V_PICK_LANES,
    V_PERMUTE, // b's bytes by the indices in a, on AVX-512

    // With three.
    V_BLEND,         // a ? b : c, where each byte of a is all ones or all zeros
    V_PERMUTE_TWO,   // the bytes of c:b by the indices in a, on AVX-512
    V_ADD_DOT_BYTES, // a plus the products of b's unsigned bytes and c's signed ones, likewise
    V_ADD_PRODUCT_F, // a + b * c, rounded once
    V_LOGIC,         // on AVX-512: each bit is that of `imm` whose index has the bits of a, b and c, from the top

    // Only in templates, as exec/jit/vector/template.h says.
    V_SPLAT,
    V_SELECT,
    V_GET,
    V_SET,
} VectorOp;

static inline unsigned operand_count(VectorOp op) {
    return op <= V_NOTHING ? 0 : op <= V_GUARD ? 1 : op < V_BLEND ? 2 : 3;
}

static inline bool needs_float_mode(VectorOp op) {
    return op == V_WIDEN_F || op == V_ADD_PRODUCT_F || (op >= V_ADD_F && op <= V_MUL_F);
}

#define LIST_COMMUTING(name, opcode, commutes, intrinsic) | (uint64_t)commutes << (V_##name - V_ADD_B)
static inline bool commutes(VectorOp op) {
    return op >= V_ADD_B && op < V_SHL_H && (0 BINARY_INSTRUCTIONS(LIST_COMMUTING)) >> (op - V_ADD_B) & 1;
}
