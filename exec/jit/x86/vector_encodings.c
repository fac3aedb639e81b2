#include "exec/jit/x86/vector_encodings.h"

enum { WIDE = 1 << 17, NO_PREFIX = 1 << 18 }; // beside an opcode; the first is for EVEX alone
enum { MASK_REGISTER = 1 };

#define LIST_OPCODE(name, opcode, commutes, intrinsic) [V_##name] = opcode,
#define LIST_FLOAT_OPCODE(name, opcode, commutes, intrinsic) [V_##name] = (opcode) | NO_PREFIX,
static const uint32_t opcodes[] = {
    BINARY_INSTRUCTIONS(LIST_OPCODE) SHIFT_INSTRUCTIONS(LIST_OPCODE) UNARY_INSTRUCTIONS(LIST_OPCODE) //
        [V_LEADING_ZEROS_W] = MAP_0F38 | 0x44,
    [V_COUNT_ONES_H] = MAP_0F38 | 0x54 | WIDE,
    [V_CONVERT_F] = MAP_0F | 0x5b | NO_PREFIX,
    [V_WIDEN_F] = MAP_0F38 | 0x13,
    [V_PICK_WORDS] = MAP_0F | 0x70,
    [V_ALIGN] = MAP_0F3A | 0x0f,
    [V_BLEND_HALVES] = MAP_0F3A | 0x0e,
    [V_BLEND_WORDS] = MAP_0F3A | 0x02,
    [V_PAIR_WORDS] = MAP_0F | 0xc6 | NO_PREFIX,
    [V_PICK_LANES] = MAP_0F3A | 0x46,
    [V_PERMUTE] = MAP_0F38 | 0x8d,
    [V_PERMUTE_TWO] = MAP_0F38 | 0x7d,
    [V_ADD_DOT_BYTES] = MAP_0F38 | 0x50,
    [V_ADD_PRODUCT_F] = MAP_0F38 | 0xb8,
    [V_LOGIC] = MAP_0F3A | 0x25,
    FLOAT_INSTRUCTIONS(LIST_FLOAT_OPCODE) //
};

enum {
    MOVE_IN = PREFIX_F3 | MAP_0F | 0x6f,
    MOVE_OUT = PREFIX_F3 | MAP_0F | 0x7f,
    BROADCAST_WORD = MAP_0F38 | 0x58,
    BROADCAST_DOUBLE = MAP_0F38 | 0x59 | WIDE,
    BROADCAST_LANE = MAP_0F38 | 0x5a,
    SHIFT_HALVES = MAP_0F | 0x71,
    INTERLEAVE_DOUBLES = 0x6c,
    BLEND_BYTES = MAP_0F3A | 0x4c,
    TEST_ALL = MAP_0F38 | 0x17,
    TEST_WORDS = MAP_0F38 | 0x27,
    TEST_MASK = MAP_0F | 0x98,
    MOVE_MXCSR = MAP_0F | 0xae,
};

OperandForm operand_form(VectorOp op) {
    switch (op) {
    case V_SHL_H_BY ... V_SAR_W_BY:
    case V_STORE:
    case V_GUARD: return (OperandForm){0, -1, -1, false};
    case V_BLEND: return (OperandForm){2, 0, 1, false};
    case V_PERMUTE_TWO: return (OperandForm){1, 0, 2, true};
    case V_ADD_DOT_BYTES:
    case V_LOGIC:
    case V_ADD_PRODUCT_F: return (OperandForm){0, 1, 2, true};
    default: return operand_count(op) == 1 ? (OperandForm){-1, -1, 0, false} : (OperandForm){0, -1, 1, false};
    }
}

// An immediate follows unless it is negative.
static void encode(Assembler *as, unsigned width, unsigned opcode, int reg, int other, Rm rm, int imm) {
    if (!(opcode & (NO_PREFIX | PREFIX_F3))) opcode |= PREFIX_66;
    if (width == MAX_PART_BYTES)
        asm_evex(as, opcode, opcode & WIDE, reg, other, rm, imm >= 0,
                 opcode == MOVE_IN || opcode == MOVE_OUT ? MAX_PART_BYTES : 0);
    else
        asm_vex(as, opcode | VEX_256, false, reg, other, rm, imm >= 0);
    if (imm >= 0) asm_bytes(as, (uint64_t)imm, 1);
}

static void compare_by_mask(Assembler *as, VectorOp op, VectorOperands operands) {
    static const unsigned from_mask[] = {MAP_0F38 | 0x28, MAP_0F38 | 0x28 | WIDE, MAP_0F38 | 0x38};
    encode(as, MAX_PART_BYTES, opcodes[op], MASK_REGISTER, operands.first, operands.last, -1);
    encode(as, MAX_PART_BYTES, PREFIX_F3 | from_mask[(op - V_EQUAL_B) % 3], operands.result, 0,
           rm_register(MASK_REGISTER), -1);
}

static void test_for_zero(Assembler *as, unsigned width, int reg) {
    bool by_mask = width == MAX_PART_BYTES;
    encode(as, width, by_mask ? TEST_WORDS : TEST_ALL, by_mask ? MASK_REGISTER : reg, by_mask ? reg : 0,
           rm_register(reg), -1);
    if (by_mask) asm_vex(as, TEST_MASK, false, MASK_REGISTER, 0, rm_register(MASK_REGISTER), 0);
}

void asm_vector_op(Assembler *as, unsigned width, const PartNode *node, VectorOperands operands) {
    static const int directions[] = {6, 2, 4};
    int result = operands.result, first = operands.first;
    VectorOp op = node->op;
    if (op >= V_SHL_H_BY && op <= V_SAR_W_BY) {
        unsigned kind = op - V_SHL_H_BY;
        encode(as, width, SHIFT_HALVES + kind % 2, directions[kind / 2], result, rm_register(first), node->imm);
    } else if (op == V_GUARD) {
        test_for_zero(as, width, first);
    } else if (op >= V_EQUAL_B && op <= V_GREATER_W && width == MAX_PART_BYTES) {
        compare_by_mask(as, op, operands);
    } else if (op == V_INTERLEAVE) {
        encode(as, width, MAP_0F | node->imm | (node->imm >= INTERLEAVE_DOUBLES ? WIDE : 0), result, first,
               operands.last, -1);
    } else if (op == V_BLEND) {
        encode(as, width, BLEND_BYTES, result, first, operands.last, operands.second << 4);
    } else if (operand_count(op) == 3) {
        encode(as, width, opcodes[op], result, operands.second, operands.last, op == V_LOGIC ? node->imm : -1);
    } else {
        bool has_imm = op == V_PICK_WORDS || (op >= V_ALIGN && op <= V_PICK_LANES);
        encode(as, width, opcodes[op] | (op == V_MUL_EVENS ? WIDE : 0), result, first < 0 ? 0 : first, operands.last,
               has_imm ? node->imm : -1);
    }
}

void asm_vector_load(Assembler *as, unsigned width, int to, Rm from, unsigned size) {
    unsigned opcode = size == width ? MOVE_IN
                      : size == 4   ? BROADCAST_WORD
                      : size == 8   ? BROADCAST_DOUBLE
                                    : BROADCAST_LANE;
    encode(as, width, opcode, to, 0, from, -1);
}

void asm_vector_store(Assembler *as, unsigned width, Rm to, int from) { encode(as, width, MOVE_OUT, from, 0, to, -1); }

void asm_load_float_mode(Assembler *as, Rm from) { asm_vex(as, MOVE_MXCSR, false, 2, 0, from, 0); }
void asm_store_float_mode(Assembler *as, Rm to) { asm_vex(as, MOVE_MXCSR, false, 3, 0, to, 0); }
