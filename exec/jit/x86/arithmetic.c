#include "exec/jit/x86/arithmetic.h"

#include "exec/jit/x86/registers.h"

static bool is_immediate(const Emitter *e, Ref ref, bool wide) {
    return is_constant(e, ref) && fits_imm32(wide, node_at(e, ref)->k);
}
static int32_t immediate(const Emitter *e, Ref ref) { return (int32_t)node_at(e, ref)->k; }

ConditionCode emit_condition(Emitter *e, Ref comparison) {
    static const ConditionCode float_codes[] = {[RELATION_GREATER] = CC_ABOVE,
                                                [RELATION_AT_LEAST] = CC_NOT_BELOW,
                                                [RELATION_DIFFERENT] = CC_NOT_EQUAL,
                                                [RELATION_UNORDERED] = CC_PARITY};
    const Node *node = node_at(e, comparison);
    if (e->flags == comparison) return e->condition;
    e->flags = comparison;
    if (node->op == IR_FLOAT_COMPARE) {
        int a = in_float_register(e, node->a, node->wide);
        asm_vex(&e->as, VEX_UCOMIS | (node->wide ? PREFIX_66 : 0), false, a, 0,
                as_float_operand(e, node->b, node->wide), 0);
        return e->condition = float_codes[node->aux];
    }
    Ref a = is_constant(e, node->a) ? node->b : node->a, b = is_constant(e, node->a) ? node->a : node->b;
    if (is_immediate(e, b, node->wide)) return e->condition = emit_comparison(e, node, as_operand(e, a, node->wide), b);
    int first = in_register(e, a);
    as_operand(e, b, node->wide);
    return e->condition = emit_comparison(e, node, rm_register(first), b);
}

// Whether the value's register should be the one that is overwritten.
static bool is_better_base(const Emitter *e, Ref ref, Ref other) {
    return !is_dying(e, other) && (is_dying(e, ref) || (is_constant(e, ref) && !is_constant(e, other)));
}

static void emit_select(Emitter *e, const Node *node) {
    ConditionCode holds = emit_condition(e, node->a);
    bool is_swapped = is_better_base(e, node->b, node->c);
    Rm source = as_operand(e, is_swapped ? node->c : node->b, node->wide);
    int result = result_from(e, GENERAL_REGISTERS, is_swapped ? node->b : node->c);
    asm_op(&e->as, X86_CMOV | (holds ^ is_swapped), node->wide, result, source, 0);
}

static void emit_unary(Emitter *e, unsigned opcode, bool wide, Rm source) {
    asm_op(&e->as, opcode, wide, result_register(e, GENERAL_REGISTERS), source, 0);
}

static void emit_with_immediate(Emitter *e, const Node *node, unsigned operation) {
    int32_t k = immediate(e, node->b);
    if (node->op == IR_MUL) {
        Rm source = as_operand(e, node->a, node->wide);
        asm_op(&e->as, X86_IMUL_IMM, node->wide, result_register(e, GENERAL_REGISTERS), source, 4);
        asm_bytes(&e->as, (uint64_t)k, 4);
    } else if (node->op == IR_AND && (k == UINT8_MAX || k == UINT16_MAX)) {
        emit_unary(e, k == UINT8_MAX ? X86_MOVZX_BYTE : X86_MOVZX_HALF, false, as_operand(e, node->a, false));
    } else if (node->op == IR_ADD && register_of(e, node->a) != NO_REGISTER) {
        emit_unary(e, X86_LEA, node->wide, rm_offset(in_register(e, node->a), k));
    } else {
        asm_alu_imm(&e->as, operation, node->wide, rm_register(result_from(e, GENERAL_REGISTERS, node->a)), k);
    }
}

static void emit_binary(Emitter *e, const Node *node, unsigned operation) {
    Ref a = node->a, b = node->b;
    if (is_immediate(e, b, node->wide)) {
        emit_with_immediate(e, node, operation);
        return;
    }
    bool is_second_better =
        is_dying(e, b) && (!is_dying(e, a) || e->lifetimes.of[b].slot == e->lifetimes.of[e->position].slot);
    if (node->op != IR_SUB && is_second_better) a = node->b, b = node->a;
    Rm source = as_operand(e, b, node->wide);
    if (node->op == IR_ADD && !source.is_memory && register_of(e, a) != NO_REGISTER)
        emit_unary(e, X86_LEA, node->wide, rm_indexed(in_register(e, a), source.base, 0, 0));
    else if (node->op == IR_MUL)
        asm_op(&e->as, X86_IMUL, node->wide, result_from(e, GENERAL_REGISTERS, a), source, 0);
    else
        asm_alu(&e->as, operation, node->wide, result_from(e, GENERAL_REGISTERS, a), source);
}

static void emit_shift(Emitter *e, const Node *node, unsigned operation, unsigned by_register) {
    if (is_constant(e, node->b)) {
        asm_shift(&e->as, operation, node->wide, result_from(e, GENERAL_REGISTERS, node->a),
                  (unsigned)immediate(e, node->b));
        return;
    }
    int count = in_register(e, node->b);
    Rm source = as_operand(e, node->a, node->wide);
    asm_vex(&e->as, by_register, node->wide, result_register(e, GENERAL_REGISTERS), count, source, 0);
}

static void emit_rotation(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    int count = is_constant(e, node->b) ? NO_REGISTER : in_register(e, node->b);
    Rm source = as_operand(e, node->a, node->wide);
    int result = result_register(e, GENERAL_REGISTERS);
    if (count == NO_REGISTER) {
        asm_vex(as, VEX_RORX, node->wide, result, 0, source, 1);
        asm_bytes(as, (node->wide ? 64 : 32) - node_at(e, node->b)->k, 1);
        return;
    }
    asm_move(as, false, SCRATCH, rm_register(count));
    asm_op(as, X86_UNARY, false, UNARY_NEG, rm_register(SCRATCH), 0);
    asm_vex(as, VEX_SHRX, node->wide, SCRATCH, SCRATCH, source, 0);
    asm_vex(as, VEX_SHLX, node->wide, result, count, source, 0);
    asm_alu(as, ALU_OR, node->wide, result, rm_register(SCRATCH));
}

static void emit_scaled_sum(Emitter *e, const Node *node) {
    int index = in_register(e, node->b);
    bool is_offset = is_immediate(e, node->a, node->wide);
    int base = is_offset ? NO_REGISTER : in_register(e, node->a);
    emit_unary(e, X86_LEA, node->wide, rm_indexed(base, index, node->aux, is_offset ? immediate(e, node->a) : 0));
}

static void emit_pair(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    if (is_constant(e, node->a) && !node_at(e, node->a)->k) {
        asm_shift(as, SHIFT_LEFT, true, result_from(e, GENERAL_REGISTERS, node->b), 32);
        return;
    }
    int low = in_register(e, node->a);
    if (node->a == node->b) asm_move(as, false, SCRATCH, rm_register(low)), low = SCRATCH;
    int result = result_from(e, GENERAL_REGISTERS, node->b);
    asm_shift(as, SHIFT_LEFT, true, result, 32);
    asm_alu(as, ALU_OR, true, result, rm_register(low));
}

static void emit_byte_swap(Emitter *e, const Node *node) {
    unsigned reg = (unsigned)result_from(e, GENERAL_REGISTERS, node->a);
    asm_bytes(&e->as, 0xc80f40 | (unsigned)node->wide << 3 | reg >> 3 | (reg & 7) << 16, 3);
}

static unsigned scalar_form(unsigned opcode, bool wide) { return opcode | (wide ? PREFIX_F2 : PREFIX_F3); }

static void emit_float(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    bool wide = node->wide;
    if (node->op == IR_FLOAT_FROM_INT) {
        int source = in_register(e, node->a), result = result_register(e, FLOAT_REGISTERS);
        asm_vex(as, VEX_XORPS, false, result, result, rm_register(result), 0); // so as not to wait for its old value
        asm_vex(as, scalar_form(VEX_FROM_INT, wide), true, result, result, rm_register(source), 0);
        return;
    }
    int a = in_float_register(e, node->a, node->op == IR_FLOAT_RESIZE ? !wide : wide);
    uint64_t sign = 1ULL << (wide ? 63 : 31);
    Rm b = node->b ? as_float_operand(e, node->b, wide) : rm_register(a);
    switch (node->op) {
    case IR_FLOAT_NEGATE:
        asm_vex(as, VEX_XORPS, false, result_register(e, FLOAT_REGISTERS), a, asm_pooled(as, sign), 0);
        break;
    case IR_FLOAT_ABS:
        asm_vex(as, VEX_ANDPS, false, result_register(e, FLOAT_REGISTERS), a, asm_pooled(as, sign - 1), 0);
        break;
    case IR_FLOAT_FMA: asm_vex(as, VEX_FMADD231, wide, result_from(e, FLOAT_REGISTERS, node->c), a, b, 0); break;
    case IR_FLOAT_RESIZE:
        asm_vex(as, scalar_form(VEX_RESIZE, !wide), false, result_register(e, FLOAT_REGISTERS), a, b, 0);
        break;
    case IR_FLOAT_TO_INT:
        asm_vex(as, scalar_form(node->aux ? VEX_TRUNCATE : VEX_ROUND, true), true,
                result_register(e, GENERAL_REGISTERS), 0, b, 0);
        break;
    default:
        asm_vex(as, scalar_form(node->op == IR_FLOAT_ADD ? VEX_ADD : VEX_MUL, wide), false,
                result_register(e, FLOAT_REGISTERS), a, b, 0);
    }
}

static void emit_truth(Emitter *e, const Node *node) {
    e->flags = 0; // it must raise its flags here
    ConditionCode holds = emit_condition(e, node->a);
    int result = result_register(e, GENERAL_REGISTERS);
    asm_constant(&e->as, result, 0);
    asm_op(&e->as, X86_CMOV | holds, false, result, asm_pooled(&e->as, 1), 0);
}

void emit_arithmetic(Emitter *e, const Node *node) {
    static const unsigned extensions[] = {[1] = X86_MOVSX_BYTE, [2] = X86_MOVSX_HALF, [4] = X86_MOVSXD};
    switch (node->op) {
    case IR_SELECT: emit_select(e, node); return;
    case IR_TRUTH: emit_truth(e, node); return;
    case IR_ADD:
    case IR_MUL: emit_binary(e, node, ALU_ADD); break;
    case IR_SUB: emit_binary(e, node, ALU_SUB); break;
    case IR_AND: emit_binary(e, node, ALU_AND); break;
    case IR_OR: emit_binary(e, node, ALU_OR); break;
    case IR_XOR: emit_binary(e, node, ALU_XOR); break;
    case IR_SHL: emit_shift(e, node, SHIFT_LEFT, VEX_SHLX); break;
    case IR_SHR: emit_shift(e, node, SHIFT_RIGHT, VEX_SHRX); break;
    case IR_SAR: emit_shift(e, node, SHIFT_SIGNED, VEX_SARX); break;
    case IR_ROL: emit_rotation(e, node); break;
    case IR_ADD_SCALED: emit_scaled_sum(e, node); break;
    case IR_PAIR: emit_pair(e, node); break;
    case IR_LOW: emit_unary(e, X86_LOAD, false, as_operand(e, node->a, false)); break;
    case IR_EXTEND: emit_unary(e, extensions[node->aux / 8], node->wide, as_operand(e, node->a, false)); break;
    case IR_COUNT_ONES: emit_unary(e, X86_POPCNT, node->wide, as_operand(e, node->a, node->wide)); break;
    case IR_LEADING_ZEROS: emit_unary(e, X86_LZCNT, node->wide, as_operand(e, node->a, node->wide)); break;
    case IR_TRAILING_ZEROS: emit_unary(e, X86_TZCNT, node->wide, as_operand(e, node->a, node->wide)); break;
    case IR_SWAP_BYTES: emit_byte_swap(e, node); break;
    default: emit_float(e, node);
    }
    e->flags = 0;
}
