// LLVM's arithmetic on vectors in the host's instructions, a part at a time.
#include "gen/lower/lanes.h"

#include "gen/text.h"

#include <string.h>

// One part of one instruction.
typedef struct Work {
    Lowering *lowering;
    unsigned size; // of a lane
    PartStep a, b, c;
    StepNumber uniform; // the scalar in every lane of the last operand, or 0
} Work;

static PartStep make(const Work *work, VectorOp op, PartStep a, PartStep b) {
    return add_part(work->lowering, (VectorStep){op, .a = a, .b = b});
}

// `op` is the one for bytes.
static PartStep sized(const Work *work, VectorOp op, PartStep a, PartStep b) {
    work->lowering->failed |= work->size > 4;
    return make(work, op + work->size / 2, a, b);
}

static PartStep filled(const Work *work, uint64_t value) { return filled_part(work->lowering, work->size, value); }
static PartStep complement(const Work *work, PartStep a) { return make(work, V_XOR, a, filled(work, UINT64_MAX)); }

static PartStep blend(const Work *work, PartStep mask, PartStep a, PartStep b) {
    return add_part(work->lowering, (VectorStep){V_BLEND, 0, mask, a, b});
}

static StepNumber scalar(const Work *work, IrOp op, StepNumber a, StepNumber b) {
    return add_step(work->lowering, (TemplateStep){op, .a = a, .b = b});
}

// Shifts.

typedef enum Direction { LEFT, RIGHT, SIGNED } Direction;

static PartStep shift_all(const Work *work, Direction direction, unsigned size, PartStep a, StepNumber count) {
    return make(work, V_SHL_H + 2 * direction + size / 4, a, splat_part(work->lowering, sizeof(uint64_t), count));
}

static PartStep shift_words_by(const Work *work, Direction direction, PartStep a, unsigned count) {
    return shift_all(work, direction, 4, a, constant_step(work->lowering, count));
}

// The host shifts no bytes.
static PartStep shift_bytes(const Work *work, Direction direction, PartStep a, StepNumber count) {
    Lowering *lowering = work->lowering;
    StepNumber ones = constant_step(lowering, UINT8_MAX);
    StepNumber kept = scalar(work, IR_AND, scalar(work, direction == LEFT ? IR_SHL : IR_SHR, ones, count), ones);
    PartStep result = make(work, V_AND, shift_all(work, direction == LEFT ? LEFT : RIGHT, 2, a, count),
                           splat_part(lowering, 1, kept));
    if (direction != SIGNED) return result;
    PartStep sign = splat_part(lowering, 1, scalar(work, IR_SHR, constant_step(lowering, 0x80), count));
    return make(work, V_SUB_B, make(work, V_XOR, result, sign), sign);
}

// Nor halfwords by counts of their own.
static PartStep shift_each_half(const Work *work, Direction direction, PartStep a, PartStep counts) {
    PartStep low = filled_part(work->lowering, 4, 0xffff), high = filled_part(work->lowering, 4, 0xffff0000);
    PartStep evens =
        make(work, V_SHL_EACH + direction, shift_words_by(work, LEFT, a, 16), make(work, V_AND, counts, low));
    PartStep odds = make(work, V_SHL_EACH + direction, direction == LEFT ? make(work, V_AND, a, high) : a,
                         shift_words_by(work, RIGHT, counts, 16));
    return make(work, V_OR, shift_words_by(work, RIGHT, evens, 16), make(work, V_AND, odds, high));
}

static PartStep shift(const Work *work, Direction direction, PartStep a, PartStep counts, StepNumber uniform) {
    work->lowering->failed |= work->size > 4 || (work->size == 1 && !uniform);
    if (uniform)
        return work->size == 1 ? shift_bytes(work, direction, a, uniform)
                               : shift_all(work, direction, work->size, a, uniform);
    return work->size == 4 ? make(work, V_SHL_EACH + direction, a, counts)
                           : shift_each_half(work, direction, a, counts);
}

// The host gives 0 for a count as large as the lane.
static PartStep funnel(const Work *work, Direction direction) {
    Lowering *lowering = work->lowering;
    unsigned bits = 8 * work->size;
    PartStep counts[2] = {make(work, V_AND, work->c, filled(work, bits - 1))};
    StepNumber uniforms[2] = {0};
    counts[1] = sized(work, V_SUB_B, filled(work, bits), counts[0]);
    if (work->uniform) {
        uniforms[0] = scalar(work, IR_AND, work->uniform, constant_step(lowering, bits - 1));
        uniforms[1] = scalar(work, IR_SUB, constant_step(lowering, bits), uniforms[0]);
    }
    PartStep high = shift(work, LEFT, work->a, counts[direction], uniforms[direction]);
    return make(work, V_OR, high, shift(work, RIGHT, work->b, counts[!direction], uniforms[!direction]));
}

// The rest.

// The host saturates no words. A signed result has overflowed if it has moved against the sign of b.
static PartStep saturate(const Work *work, bool is_signed, bool adds) {
    PartStep a = work->a, b = work->b;
    if (work->size < 4) return sized(work, (adds ? V_ADD_SAT_B : V_SUB_SAT_B) + (is_signed ? 0 : 2), a, b);
    if (!is_signed && adds) return sized(work, V_ADD_B, make(work, V_MIN_UW, a, complement(work, b)), b);
    if (!is_signed) return sized(work, V_SUB_B, make(work, V_MAX_UW, a, b), b);
    PartStep result = sized(work, adds ? V_ADD_B : V_SUB_B, a, b), negative = make(work, V_GREATER_W, 0, b);
    PartStep overflows = make(work, V_XOR, make(work, V_GREATER_W, adds ? a : result, adds ? result : a), negative);
    return blend(work, overflows, make(work, V_XOR, negative, filled(work, adds ? INT32_MAX : 1U << 31)), result);
}

static PartStep compare(const Work *work, LLVMIntPredicate predicate) {
    PartStep a = work->a, b = work->b;
    if (work->size == 4 && work->lowering->vectors->width == MAX_PART_BYTES) { // where a compare takes two steps
        if (predicate == LLVMIntSLT && !b) return shift_words_by(work, SIGNED, a, 31);
        if (predicate == LLVMIntSGT && b == filled(work, UINT64_MAX))
            return complement(work, shift_words_by(work, SIGNED, a, 31));
    }
    switch (predicate) {
    case LLVMIntEQ: return sized(work, V_EQUAL_B, a, b);
    case LLVMIntSGT: return sized(work, V_GREATER_B, a, b);
    case LLVMIntSLT: return sized(work, V_GREATER_B, b, a);
    case LLVMIntUGE: return sized(work, V_EQUAL_B, sized(work, V_MAX_UB, a, b), a);
    case LLVMIntULE: return sized(work, V_EQUAL_B, sized(work, V_MIN_UB, a, b), a);
    case LLVMIntNE: return complement(work, compare(work, LLVMIntEQ));
    case LLVMIntSLE: return complement(work, compare(work, LLVMIntSGT));
    case LLVMIntSGE: return complement(work, compare(work, LLVMIntSLT));
    case LLVMIntULT: return complement(work, compare(work, LLVMIntUGE));
    default: return complement(work, compare(work, LLVMIntULE));
    }
}

// x86's own, by what follows the name of their extension.
static bool lower_x86(const Work *work, const char *name, PartStep *result) {
    static const struct {
        const char *name;
        VectorOp op;
    } instructions[] = {
        {"pmadd.wd", V_DOT_H},     {"pmaddw.d", V_DOT_H},
        {"pmadd.ub.sw", V_DOT_B},  {"pmaddubs.w", V_DOT_B},
        {"pmulh.w", V_MUL_HIGH},   {"pmul.hr.sw", V_MUL_ROUND},
        {"packsswb", V_PACK_B},    {"packuswb", V_PACK_UB},
        {"packssdw", V_PACK_H},    {"packusdw", V_PACK_UH},
        {"pshuf.b", V_LOOK_UP},    {"pavg.b", V_AVERAGE_UB},
        {"pavg.w", V_AVERAGE_UH},  {"vpdpbusd.", V_ADD_DOT_BYTES},
        {"permvar.qi", V_PERMUTE}, {"vpermi2var.qi", V_PERMUTE_TWO},
        {"psllv.d", V_SHL_EACH},   {"psrav.d", V_SAR_EACH},
    };
    for (size_t i = 0; i < sizeof instructions / sizeof *instructions; i++) {
        VectorOp op = instructions[i].op;
        bool has_indices_second = op == V_PERMUTE || op == V_PERMUTE_TWO;
        if (!starts_with(name, instructions[i].name)) continue;
        *result = add_part(work->lowering, (VectorStep){op, 0, has_indices_second ? work->b : work->a,
                                                        has_indices_second ? work->a : work->b, work->c});
        return true;
    }
    return false;
}

static bool lower_intrinsic(const Work *work, const char *name, PartStep *result) {
    bool is_signed = *name == 's', has_avx512 = work->lowering->vectors->width == MAX_PART_BYTES;
    if (starts_with(name, "x86.")) return lower_x86(work, strchr(name + strlen("x86."), '.') + 1, result);
    if (starts_with(name + 1, "min.") || starts_with(name + 1, "max."))
        *result = sized(work, (name[2] == 'i' ? V_MIN_B : V_MAX_B) + (is_signed ? 0 : 3), work->a, work->b);
    else if (starts_with(name + 1, "add.sat.") || starts_with(name + 1, "sub.sat."))
        *result = saturate(work, is_signed, name[1] == 'a');
    else if (starts_with(name, "fshl.") || starts_with(name, "fshr."))
        *result = funnel(work, name[3] == 'l' ? LEFT : RIGHT);
    else if (starts_with(name, "fabs."))
        *result = make(work, V_AND, work->a, filled(work, UINT64_MAX >> (65 - 8 * work->size)));
    else if (starts_with(name, "fma.") && work->size == 4)
        *result = add_part(work->lowering, (VectorStep){V_ADD_PRODUCT_F, 0, work->c, work->a, work->b});
    else if (starts_with(name, "abs."))
        *result = sized(work, V_ABS_B, work->a, 0);
    else if (has_avx512 && work->size == 4 && starts_with(name, "ctlz."))
        *result = make(work, V_LEADING_ZEROS_W, work->a, 0);
    else if (has_avx512 && work->size == 2 && starts_with(name, "ctpop."))
        *result = make(work, V_COUNT_ONES_H, work->a, 0);
    else
        return false;
    return true;
}

static bool keeps_words(const Work *work, LLVMValueRef conversion) {
    return work->size == 4 && LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(conversion))) == LLVMFloatTypeKind;
}

// Just the tests for NaN, which clang makes of those that the bodies do on the bits.
static bool compare_floats(const Work *work, LLVMRealPredicate predicate, PartStep *result) {
    PartStep magnitude = make(work, V_AND, work->a, filled(work, INT32_MAX));
    *result = make(work, V_GREATER_W, magnitude, filled(work, 0x7f800000));
    if (predicate == LLVMRealORD) *result = complement(work, *result);
    return work->size == 4 && !work->b && (predicate == LLVMRealUNO || predicate == LLVMRealORD);
}

static bool lower_part(const Work *work, LLVMValueRef instruction, PartStep *result) {
    const char *name = callee_name(instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd: *result = sized(work, V_ADD_B, work->a, work->b); return true;
    case LLVMSub: *result = sized(work, V_SUB_B, work->a, work->b); return true;
    case LLVMMul: *result = sized(work, V_MUL_H - 1, work->a, work->b); return work->size > 1;
    case LLVMAnd: *result = make(work, V_AND, work->a, work->b); return true;
    case LLVMOr: *result = make(work, V_OR, work->a, work->b); return true;
    case LLVMXor: *result = make(work, V_XOR, work->a, work->b); return true;
    case LLVMShl: *result = shift(work, LEFT, work->a, work->b, work->uniform); return true;
    case LLVMLShr: *result = shift(work, RIGHT, work->a, work->b, work->uniform); return true;
    case LLVMAShr: *result = shift(work, SIGNED, work->a, work->b, work->uniform); return true;
    case LLVMFAdd: *result = make(work, V_ADD_F, work->a, work->b); return work->size == 4;
    case LLVMFSub: *result = make(work, V_SUB_F, work->a, work->b); return work->size == 4;
    case LLVMFMul: *result = make(work, V_MUL_F, work->a, work->b); return work->size == 4;
    case LLVMSIToFP: *result = make(work, V_CONVERT_F, work->a, 0); return keeps_words(work, instruction);
    case LLVMUIToFP:
        *result = make(work, V_CONVERT_F, work->a, 0);
        return keeps_words(work, instruction) && LLVMGetNNeg(instruction);
    case LLVMFCmp: return compare_floats(work, LLVMGetFCmpPredicate(instruction), result);
    case LLVMTrunc: // to truths
        *result =
            LLVMGetNSW(instruction) ? work->a : sized(work, V_SUB_B, 0, make(work, V_AND, work->a, filled(work, 1)));
        return LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(instruction))) == 1;
    case LLVMICmp: *result = compare(work, LLVMGetICmpPredicate(instruction)); return true;
    case LLVMSelect: *result = blend(work, work->a, work->b, work->c); return true;
    default: break;
    }
    if (same(name, "lowered_multiply_evens")) // these two are of hvx/slices.h
        *result = make(work, V_MUL_EVENS, work->a, work->b);
    else if (same(name, "lowered_seldom"))
        *result = make(work, V_SELDOM, work->a, 0);
    else
        return starts_with(name, "llvm.") && lower_intrinsic(work, name + strlen("llvm."), result);
    return true;
}

static bool holds_truths(LLVMValueRef value) {
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(value));
    return element == LLVMInt1TypeInContext(LLVMGetTypeContext(element));
}

bool lower_vector_arithmetic(Lowering *lowering, LLVMValueRef instruction, Lanes *result) {
    Lanes operands[3] = {0};
    unsigned count = 0, size = 1;
    *result = shaped_like(lowering, instruction);
    for (; count < 3 && (int)count < LLVMGetNumOperands(instruction) && is_vector(LLVMGetOperand(instruction, count));
         count++) {
        operands[count] = lanes_of(lowering, LLVMGetOperand(instruction, count));
        bool decides = LLVMIsASelectInst(instruction) && count == 0;
        if (!decides && operands[count].size > size) size = operands[count].size;
    }
    if (!count || lowering->failed) return false;
    for (unsigned i = 0; i < count; i++)
        if (holds_truths(LLVMGetOperand(instruction, i))) operands[i] = resized_truths(operands[i], size);
    if (holds_truths(instruction)) result->size = size;
    for (unsigned part = 0; part < parts_in(lowering, result); part++) {
        Work work = {lowering, size, .uniform = operands[count - 1].scalar};
        work.a = part_of(lowering, &operands[0], part), work.b = part_of(lowering, &operands[1], part),
        work.c = part_of(lowering, &operands[2], part);
        PartStep step = 0;
        if (!lower_part(&work, instruction, &step)) return false;
        set_part(lowering, result, part, step);
    }
    return true;
}
