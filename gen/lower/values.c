// LLVM's arithmetic in the few operations of exec/jit/template.h. Types below 32 bits are kept zero-extended.
#include "gen/lower/lower.h"

#include "gen/text.h"

#include <string.h>

StepNumber add_step(Lowering *lowering, TemplateStep step) {
    for (unsigned i = 0; step.op < IR_LOAD && i < lowering->count; i++)
        if (!memcmp(&lowering->steps[i], &step, sizeof step)) return (StepNumber)(i + 1);
    lowering->failed |= lowering->count == TEMPLATE_MAX_STEPS;
    if (!lowering->failed) lowering->steps[lowering->count++] = step;
    return (StepNumber)lowering->count;
}

StepNumber constant_step(Lowering *lowering, uint64_t value) {
    Constants *constants = lowering->constants;
    unsigned index = 0;
    while (index < constants->count && constants->values[index] != value) index++;
    if (index == MAX_CONSTANTS) fail((Place){__FILE__, __LINE__}, "too many constants");
    if (index == constants->count) constants->values[constants->count++] = value;
    return add_step(lowering, (TemplateStep){IR_CONSTANT, .a = (uint8_t)index, .b = (uint8_t)(index >> 8)});
}

void remember(Lowering *lowering, LLVMValueRef value, StepNumber step) {
    lowering->failed |= lowering->value_count == MAX_VALUES;
    if (lowering->failed) return;
    lowering->values[lowering->value_count].value = value;
    lowering->values[lowering->value_count++].step = step;
}

// 0 for a type that no template can hold.
static unsigned bits_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type) <= 32 || LLVMGetIntTypeWidth(type) == 64 ? LLVMGetIntTypeWidth(type) : 0;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    default: return 0;
    }
}

bool is_wide(LLVMValueRef value) { return bits_of(value) == 64; }

StepNumber step_of(Lowering *lowering, LLVMValueRef value) {
    for (unsigned i = 0; i < lowering->value_count; i++)
        if (lowering->values[i].value == value) return lowering->values[i].step;
    if (LLVMIsAConstantFP(value))
        value = LLVMConstBitCast(value, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), bits_of(value)));
    if (LLVMIsAConstantInt(value) && bits_of(value)) return constant_step(lowering, LLVMConstIntGetZExtValue(value));
    if (LLVMIsUndef(value)) return constant_step(lowering, 0);
    for (uint8_t i = 0; i < 2; i++)
        if (value == LLVMGetParam(lowering->function, 1 + i))
            return add_step(lowering, (TemplateStep){IR_IMMEDIATE, .aux = i});
    lowering->failed = true;
    return 1;
}

const char *callee_name(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMGetValueName2(LLVMGetCalledValue(instruction), &(size_t){0}) : "";
}

// One instruction on its way, at the width of its first operand.
typedef struct Work {
    Lowering *lowering;
    LLVMValueRef instruction;
    unsigned bits;
} Work;

static StepNumber operand(const Work *work, unsigned index) {
    return step_of(work->lowering, LLVMGetOperand(work->instruction, index));
}

static StepNumber make(const Work *work, IrOp op, StepNumber a, StepNumber b) {
    return add_step(work->lowering, (TemplateStep){op, work->bits == 64, .a = a, .b = b});
}

static StepNumber with(const Work *work, IrOp op, StepNumber a, uint64_t constant) {
    return make(work, op, a, constant_step(work->lowering, work->bits == 64 ? constant : (uint32_t)constant));
}

static StepNumber choose(const Work *work, StepNumber condition, StepNumber a, StepNumber b) {
    return add_step(work->lowering, (TemplateStep){IR_SELECT, work->bits == 64, .a = condition, .b = a, .c = b});
}

static StepNumber negated(const Work *work, StepNumber truth) {
    return with(&(Work){.lowering = work->lowering}, IR_XOR, truth, 1);
}

static StepNumber cut_to(const Work *work, unsigned bits, StepNumber value) {
    return bits < 32 ? with(work, IR_AND, value, (1U << bits) - 1) : value;
}

static StepNumber sign_extended(const Work *work, bool wide, StepNumber value) {
    if (work->bits == (wide ? 64 : 32)) return value;
    Work wider = {.lowering = work->lowering, .bits = wide ? 64 : 32};
    if (work->bits == 1)
        return choose(&wider, value, constant_step(work->lowering, wide ? UINT64_MAX : UINT32_MAX),
                      constant_step(work->lowering, 0));
    work->lowering->failed |= work->bits != 8 && work->bits != 16 && work->bits != 32;
    return add_step(work->lowering, (TemplateStep){IR_EXTEND, wide, (uint8_t)work->bits, .a = value});
}

static StepNumber as_signed(const Work *work, StepNumber value) { return sign_extended(work, work->bits == 64, value); }

static StepNumber less(const Work *work, bool is_signed, StepNumber a, StepNumber b) {
    return is_signed ? make(work, IR_LESS, as_signed(work, a), as_signed(work, b)) : make(work, IR_BELOW, a, b);
}

static StepNumber compare_integers(const Work *work) {
    StepNumber a = operand(work, 0), b = operand(work, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(work->instruction);
    bool is_signed = predicate >= LLVMIntSGT;
    switch (predicate) {
    case LLVMIntEQ: return make(work, IR_EQUAL, a, b);
    case LLVMIntNE: return negated(work, make(work, IR_EQUAL, a, b));
    case LLVMIntULT:
    case LLVMIntSLT: return less(work, is_signed, a, b);
    case LLVMIntUGT:
    case LLVMIntSGT: return less(work, is_signed, b, a);
    case LLVMIntUGE:
    case LLVMIntSGE: return negated(work, less(work, is_signed, a, b));
    default: return negated(work, less(work, is_signed, b, a));
    }
}

// One that only decides a branch looks at a result, and so can raise no flag.
static StepNumber relate(const Work *work, FloatRelation relation) {
    StepNumber compared = add_step(work->lowering, (TemplateStep){IR_FLOAT_COMPARE, work->bits == 64, relation,
                                                                  operand(work, 0), operand(work, 1), 0});
    LLVMUseRef use = LLVMGetFirstUse(work->instruction);
    if (use && !LLVMGetNextUse(use) && LLVMIsABranchInst(LLVMGetUser(use))) return compared;
    return add_step(work->lowering, (TemplateStep){IR_TRUTH, .a = compared});
}

static StepNumber compare_floats(const Work *work) {
    unsigned length;
    const char *name = LLVMGetMDString(LLVMGetOperand(work->instruction, 2), &length);
    const char *predicate = text("%.*s", (int)length, name);
    if (same(predicate, "ogt")) return relate(work, RELATION_GREATER);
    if (same(predicate, "oge")) return relate(work, RELATION_AT_LEAST);
    if (same(predicate, "one")) return relate(work, RELATION_DIFFERENT);
    if (same(predicate, "uno")) return relate(work, RELATION_UNORDERED);
    if (!same(predicate, "oeq")) return 0;
    StepNumber different = relate(work, RELATION_DIFFERENT), unordered = relate(work, RELATION_UNORDERED);
    return negated(work, make(&(Work){.lowering = work->lowering}, IR_OR, different, unordered));
}

static StepNumber lower_float(const Work *work, const char *name) {
    bool wide = is_wide(work->instruction);
    TemplateStep step = {.wide = wide, .a = operand(work, 0)};
    if (starts_with(name, "fcmp.")) return compare_floats(work);
    if (starts_with(name, "fadd.")) return make(work, IR_FLOAT_ADD, step.a, operand(work, 1));
    if (starts_with(name, "fmul.")) return make(work, IR_FLOAT_MUL, step.a, operand(work, 1));
    if (starts_with(name, "fma.")) step.op = IR_FLOAT_FMA, step.b = operand(work, 1), step.c = operand(work, 2);
    if (starts_with(name, "fpext.") || starts_with(name, "fptrunc.")) step.op = IR_FLOAT_RESIZE;
    if (same(name, "fptosi.i64.f64") || same(name, "llrint.i64.f64"))
        step.op = IR_FLOAT_TO_INT, step.aux = *name == 'f';
    if (starts_with(name, "sitofp.") && work->bits == 64) step.op = IR_FLOAT_FROM_INT;
    return step.op ? add_step(work->lowering, step) : 0;
}

static StepNumber extreme(const Work *work, bool is_signed, bool maximum) {
    StepNumber a = operand(work, 0), b = operand(work, 1);
    return choose(work, maximum ? less(work, is_signed, a, b) : less(work, is_signed, b, a), b, a);
}

static StepNumber reverse_bits(const Work *work) {
    StepNumber value = make(work, IR_SWAP_BYTES, operand(work, 0), 0);
    if (work->bits < 32) value = with(work, IR_SHR, value, 32 - work->bits);
    for (unsigned width = 4; width; width /= 2) {
        uint64_t mask = UINT64_MAX / ((1U << width) + 1);
        StepNumber up = with(work, IR_SHL, with(work, IR_AND, value, mask), width);
        value = make(work, IR_OR, up, with(work, IR_AND, with(work, IR_SHR, value, width), mask));
    }
    return value;
}

static StepNumber funnel_left(const Work *work) {
    StepNumber high = operand(work, 0), low = operand(work, 1), count = operand(work, 2);
    if (high == low) return make(work, IR_ROL, high, count);
    StepNumber up = make(work, IR_SHL, high, count), halved = with(work, IR_SHR, low, 1);
    return make(work, IR_OR, up, make(work, IR_SHR, halved, with(work, IR_XOR, count, work->bits - 1)));
}

static StepNumber lower_intrinsic(const Work *work, const char *name) {
    static const char constrained[] = "experimental.constrained.";
    if (starts_with(name, constrained)) return lower_float(work, name + strlen(constrained));
    if (starts_with(name + 1, "max.") || starts_with(name + 1, "min."))
        return extreme(work, *name == 's', name[2] == 'a');
    if (starts_with(name, "bitreverse.")) return reverse_bits(work);
    if (work->bits < 32) return 0;
    StepNumber a = operand(work, 0);
    if (starts_with(name, "fabs.")) return make(work, IR_FLOAT_ABS, a, 0);
    if (starts_with(name, "ctpop.")) return make(work, IR_COUNT_ONES, a, 0);
    if (starts_with(name, "ctlz.")) return make(work, IR_LEADING_ZEROS, a, 0);
    if (starts_with(name, "cttz.")) return make(work, IR_TRAILING_ZEROS, a, 0);
    if (starts_with(name, "bswap.")) return make(work, IR_SWAP_BYTES, a, 0);
    if (starts_with(name, "fshl.")) return funnel_left(work);
    if (starts_with(name, "uadd.with.overflow.")) return make(work, IR_ADD, a, operand(work, 1));
    if (!starts_with(name, "abs.")) return 0;
    StepNumber zero = constant_step(work->lowering, 0), negative = make(work, IR_LESS, a, zero);
    return choose(work, negative, make(work, IR_SUB, zero, a), a);
}

// The sum or the carry of an unsigned addition, which stands for its sum.
static StepNumber take_apart(Lowering *lowering, LLVMValueRef instruction) {
    LLVMValueRef addition = LLVMGetOperand(instruction, 0);
    if (!starts_with(callee_name(addition), "llvm.uadd.with.overflow.")) return 0;
    Work work = {lowering, addition, bits_of(LLVMGetOperand(addition, 0))};
    StepNumber sum = step_of(lowering, addition);
    return *LLVMGetIndices(instruction) ? make(&work, IR_BELOW, sum, operand(&work, 0)) : sum;
}

static StepNumber arithmetic(const Work *work, IrOp op) {
    StepNumber a = op == IR_SAR ? as_signed(work, operand(work, 0)) : operand(work, 0);
    StepNumber result = make(work, op, a, operand(work, 1));
    return op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_SHR ? result : cut_to(work, work->bits, result);
}

StepNumber lower_value(Lowering *lowering, LLVMValueRef instruction) {
    if (LLVMIsAExtractValueInst(instruction)) return take_apart(lowering, instruction);
    Work work = {lowering, instruction, bits_of(LLVMGetOperand(instruction, 0))};
    Work result = {lowering, instruction, bits_of(instruction)};
    if (!work.bits) return 0;
    if (starts_with(callee_name(instruction), "llvm."))
        return lower_intrinsic(&work, callee_name(instruction) + strlen("llvm."));
    if (!result.bits) return 0;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd: return arithmetic(&work, IR_ADD);
    case LLVMSub: return arithmetic(&work, IR_SUB);
    case LLVMMul: return arithmetic(&work, IR_MUL);
    case LLVMAnd: return arithmetic(&work, IR_AND);
    case LLVMOr: return arithmetic(&work, IR_OR);
    case LLVMXor: return arithmetic(&work, IR_XOR);
    case LLVMShl: return arithmetic(&work, IR_SHL);
    case LLVMLShr: return arithmetic(&work, IR_SHR);
    case LLVMAShr: return arithmetic(&work, IR_SAR);
    case LLVMICmp: return compare_integers(&work);
    case LLVMFNeg: return make(&work, IR_FLOAT_NEGATE, operand(&work, 0), 0);
    case LLVMSelect: return choose(&result, operand(&work, 0), operand(&work, 1), operand(&work, 2));
    case LLVMSExt: return cut_to(&result, result.bits, sign_extended(&work, result.bits == 64, operand(&work, 0)));
    case LLVMTrunc:
        return cut_to(&result, result.bits,
                      work.bits == 64 ? make(&result, IR_LOW, operand(&work, 0), 0) : operand(&work, 0));
    case LLVMZExt:
    case LLVMBitCast:
    case LLVMFreeze: return operand(&work, 0);
    default: return 0;
    }
}
