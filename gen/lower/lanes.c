#include "gen/lower/lanes.h"

#include "gen/text.h"

#include <string.h>

static unsigned width_of(const Lowering *lowering) { return lowering->vectors->width; }

PartStep add_part(Lowering *lowering, VectorStep step) {
    VectorLowering *vectors = lowering->vectors;
    for (unsigned i = 1; step.op != V_SET && step.op != V_STORE && i < vectors->count; i++)
        if (!memcmp(&vectors->steps[i], &step, sizeof step)) return (PartStep)i;
    lowering->failed |= vectors->count == MAX_RAW_STEPS;
    if (lowering->failed) return 0;
    vectors->steps[vectors->count] = step;
    vectors->periods[vectors->count] = (uint8_t)(step.op == V_SPLAT ? step.a : vectors->width);
    return (PartStep)vectors->count++;
}

static uint16_t table_for(const Lowering *lowering, const uint8_t bytes[MAX_PART_BYTES]) {
    Tables *tables = lowering->vectors->tables;
    unsigned index = 0;
    while (index < tables->count && memcmp(tables->bytes[index], bytes, MAX_PART_BYTES) != 0) index++;
    if (index == MAX_CONSTANTS) fail((Place){__FILE__, __LINE__}, "too many tables");
    if (index == tables->count) memcpy(tables->bytes[tables->count++], bytes, MAX_PART_BYTES);
    return (uint16_t)index;
}

static PartStep constant_part(Lowering *lowering, const uint8_t bytes[MAX_PART_BYTES]) {
    if (!memcmp(bytes, (uint8_t[MAX_PART_BYTES]){0}, MAX_PART_BYTES)) return 0;
    return add_part(lowering, (VectorStep){V_CONSTANT, .a = table_for(lowering, bytes)});
}

PartStep filled_part(Lowering *lowering, unsigned size, uint64_t value) {
    uint8_t bytes[MAX_PART_BYTES] = {0};
    for (unsigned i = 0; i < width_of(lowering); i++) bytes[i] = (uint8_t)(value >> i % size * 8);
    return constant_part(lowering, bytes);
}

PartStep splat_part(Lowering *lowering, unsigned size, StepNumber scalar) {
    const TemplateStep *step = &lowering->steps[scalar - 1];
    if (step->op == IR_CONSTANT)
        return filled_part(lowering, size, lowering->constants->values[step->a | step->b << 8]);
    if (size < 4)
        scalar = add_step(lowering, (TemplateStep){IR_MUL, .a = scalar,
                                                   .b = constant_step(lowering, size == 1 ? 0x01010101 : 0x10001)});
    PartStep splat = add_part(lowering, (VectorStep){V_SPLAT, scalar, .a = size < 4 ? 4 : (uint16_t)size});
    lowering->vectors->periods[splat] = (uint8_t)size;
    return splat;
}

unsigned parts_in(const Lowering *lowering, const Lanes *lanes) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a part has 32 or 64 bytes
    return (lanes->count * lanes->size + width_of(lowering) - 1) / width_of(lowering);
}

// Each shuffle adds the bytes of one more step to those that are in place.
PartStep part_of(Lowering *lowering, const Lanes *lanes, unsigned part) {
    unsigned width = width_of(lowering);
    const __typeof__(*lanes->bytes) *bytes = &lanes->bytes[(size_t)part * width];
    bool is_placed[MAX_PART_BYTES] = {0}, is_whole = true;
    for (unsigned i = 0; i < width; i++)
        is_whole &= bytes[i].step == bytes->step &&
                    (!bytes->step || (bytes[i].byte - i) % lowering->vectors->periods[bytes->step] == 0);
    PartStep result = is_whole ? bytes->step : 0;
    for (unsigned first = 0; first < width && !is_whole; first++) {
        if (!bytes[first].step || is_placed[first]) continue;
        uint8_t indices[MAX_PART_BYTES] = {0};
        for (unsigned i = 0; i < width; i++) {
            bool is_new = bytes[i].step == bytes[first].step;
            indices[i] = (uint8_t)(is_new ? bytes[i].byte : is_placed[i] ? width + i : ZERO_BYTE);
            is_placed[i] |= is_new;
        }
        result =
            add_part(lowering, (VectorStep){V_SHUFFLE, 0, bytes[first].step, result, table_for(lowering, indices)});
    }
    return result;
}

void set_part(const Lowering *lowering, Lanes *lanes, unsigned part, PartStep step) {
    for (unsigned i = 0, at = part * width_of(lowering); i < width_of(lowering) && at < lanes->count * lanes->size;
         i++, at++)
        lanes->bytes[at].step = step, lanes->bytes[at].byte = (uint8_t)i;
}

static unsigned element_bits(LLVMValueRef value) {
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(value));
    switch (LLVMGetTypeKind(element)) {
    case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(element);
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64; // as which clang may copy anything
    default: return 0;
    }
}

Lanes shaped_like(Lowering *lowering, LLVMValueRef value) {
    Lanes lanes = {.count = LLVMGetVectorSize(LLVMTypeOf(value)), .size = (element_bits(value) + 7) / 8};
    lowering->failed |= !lanes.size || lanes.count * lanes.size > MAX_VECTOR_VALUE_BYTES;
    return lowering->failed ? (Lanes){.count = 1, .size = 1} : lanes;
}

static Lanes constant_lanes(Lowering *lowering, LLVMValueRef value) {
    Lanes lanes = shaped_like(lowering, value);
    uint8_t bytes[MAX_VECTOR_VALUE_BYTES + MAX_PART_BYTES] = {0};
    uint64_t first = 0;
    bool is_uniform = true;
    for (unsigned i = 0; i < lanes.count; i++) {
        LLVMValueRef element = LLVMGetAggregateElement(value, i);
        if (element && LLVMIsAConstantFP(element))
            element = LLVMConstBitCast(
                element, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), element_bits(value)));
        uint64_t number = element && LLVMIsAConstantInt(element) ? LLVMConstIntGetZExtValue(element) : 0;
        lowering->failed |= !element || !(LLVMIsAConstantInt(element) || LLVMIsUndef(element) || LLVMIsNull(element));
        if (element_bits(value) == 1) number = -number;
        memcpy(&bytes[(size_t)i * lanes.size], &number, lanes.size);
        if (!i) first = number;
        is_uniform &= number == first;
    }
    for (unsigned part = 0; part < parts_in(lowering, &lanes); part++) {
        uint8_t own[MAX_PART_BYTES] = {0};
        set_part(lowering, &lanes, part,
                 constant_part(lowering, memcpy(own, &bytes[(size_t)part * width_of(lowering)], width_of(lowering))));
    }
    if (is_uniform && first < 64) lanes.scalar = constant_step(lowering, first); // as a shift's count may be
    return lanes;
}

Lanes lanes_of(Lowering *lowering, LLVMValueRef value) {
    VectorLowering *vectors = lowering->vectors;
    for (unsigned i = 0; i < vectors->value_count; i++)
        if (vectors->values[i].value == value) return vectors->values[i].lanes;
    lowering->failed |= !LLVMIsConstant(value);
    return lowering->failed ? shaped_like(lowering, value) : constant_lanes(lowering, value);
}

void remember_lanes(Lowering *lowering, LLVMValueRef value, Lanes lanes) {
    VectorLowering *vectors = lowering->vectors;
    lowering->failed |= vectors->value_count == MAX_VALUES;
    if (lowering->failed) return;
    vectors->values[vectors->value_count].value = value;
    vectors->values[vectors->value_count++].lanes = lanes;
}

Lanes resized_truths(Lanes truths, unsigned size) {
    Lanes resized = {.count = truths.count, .size = size};
    for (unsigned i = 0; i < truths.count * size && i < MAX_VECTOR_VALUE_BYTES; i++)
        resized.bytes[i] = truths.bytes[i / size * truths.size + i % size % truths.size];
    return resized;
}

Lanes select_lanes(Lowering *lowering, StepNumber condition, Lanes a, Lanes b) {
    Lanes result = {.count = a.count, .size = a.size};
    if (a.size != b.size) b = resized_truths(b, a.size);
    for (unsigned part = 0; part < parts_in(lowering, &a); part++) {
        PartStep one = part_of(lowering, &a, part), other = part_of(lowering, &b, part);
        set_part(lowering, &result, part,
                 one == other ? one : add_part(lowering, (VectorStep){V_SELECT, condition, 0, one, other}));
    }
    return result;
}

static void copy_lane(Lanes *to, unsigned index, const Lanes *from, unsigned from_index) {
    unsigned size = to->size < from->size ? to->size : from->size;
    memcpy(&to->bytes[(size_t)index * to->size], &from->bytes[(size_t)from_index * from->size],
           size * sizeof *to->bytes);
}

static Lanes shuffle(Lowering *lowering, LLVMValueRef instruction) {
    Lanes low = lanes_of(lowering, LLVMGetOperand(instruction, 0)),
          high = lanes_of(lowering, LLVMGetOperand(instruction, 1));
    Lanes result = {.count = shaped_like(lowering, instruction).count, .size = low.size, .scalar = low.scalar};
    lowering->failed |= result.count * result.size > MAX_VECTOR_VALUE_BYTES;
    if (high.size != low.size) high = resized_truths(high, low.size);
    for (unsigned i = 0; i < result.count && !lowering->failed; i++) {
        int index = LLVMGetMaskValue(instruction, i);
        if (index >= (int)low.count) result.scalar = 0;
        if (index >= 0) copy_lane(&result, i, index < (int)low.count ? &low : &high, (unsigned)index % low.count);
    }
    return result;
}

static Lanes insert(Lowering *lowering, LLVMValueRef instruction) {
    LLVMValueRef into = LLVMGetOperand(instruction, 0), index = LLVMGetOperand(instruction, 2);
    Lanes result = lanes_of(lowering, into), filled = shaped_like(lowering, into);
    filled.scalar = step_of(lowering, LLVMGetOperand(instruction, 1));
    lowering->failed |= !LLVMIsAConstantInt(index) || element_bits(into) == 1;
    for (unsigned part = 0; part < parts_in(lowering, &filled) && !lowering->failed; part++)
        set_part(lowering, &filled, part, splat_part(lowering, filled.size, filled.scalar));
    if (LLVMIsUndef(into) || lowering->failed) return filled;
    copy_lane(&result, (unsigned)LLVMConstIntGetZExtValue(index), &filled, (unsigned)LLVMConstIntGetZExtValue(index));
    result.scalar = 0;
    return result;
}

static bool cast(Lowering *lowering, LLVMValueRef instruction, Lanes *result) {
    LLVMValueRef operand = LLVMGetOperand(instruction, 0);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (element_bits(instruction) == 1) return false;
    *result = shaped_like(lowering, instruction);
    if (!is_vector(operand)) {
        set_part(lowering, result, 0, splat_part(lowering, result->count * result->size, step_of(lowering, operand)));
        return true;
    }
    Lanes from = lanes_of(lowering, operand);
    if (element_bits(operand) == 1) {
        from = resized_truths(from, result->size);
        for (unsigned part = 0; opcode == LLVMZExt && part < parts_in(lowering, &from); part++)
            set_part(lowering, &from, part,
                     add_part(lowering, (VectorStep){V_AND, 0, part_of(lowering, &from, part),
                                                     filled_part(lowering, from.size, 1), 0}));
        *result = from;
        return opcode != LLVMBitCast;
    }
    if (opcode == LLVMBitCast) memcpy(result->bytes, from.bytes, sizeof from.bytes);
    for (unsigned i = 0; opcode != LLVMBitCast && i < result->count; i++) copy_lane(result, i, &from, i);
    return opcode != LLVMSExt;
}

// The host widens the halves that lie in the low half of a part.
static bool widen_floats(Lowering *lowering, LLVMValueRef instruction, Lanes *result) {
    Lanes halves = lanes_of(lowering, LLVMGetOperand(instruction, 0));
    unsigned width = width_of(lowering);
    *result = shaped_like(lowering, instruction);
    if (halves.size != 2 || result->size != 4) return false;
    for (unsigned part = 0; part < parts_in(lowering, result); part++) {
        Lanes own = {.count = width / 2, .size = 2};
        for (unsigned i = 0; i < own.count; i++) copy_lane(&own, i, &halves, part * width / 4 + i % (width / 4));
        set_part(lowering, result, part, add_part(lowering, (VectorStep){V_WIDEN_F, .a = part_of(lowering, &own, 0)}));
    }
    return true;
}

bool lower_move(Lowering *lowering, LLVMValueRef instruction, Lanes *result) {
    LLVMValueRef first = LLVMGetOperand(instruction, 0);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMShuffleVector: *result = shuffle(lowering, instruction); return true;
    case LLVMInsertElement: *result = insert(lowering, instruction); return true;
    case LLVMFreeze: *result = lanes_of(lowering, first); return true;
    case LLVMBitCast:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt: return cast(lowering, instruction, result);
    case LLVMFPExt: return widen_floats(lowering, instruction, result);
    case LLVMSelect:
        if (is_vector(first)) return false;
        *result = select_lanes(lowering, step_of(lowering, first), lanes_of(lowering, LLVMGetOperand(instruction, 1)),
                               lanes_of(lowering, LLVMGetOperand(instruction, 2)));
        return true;
    default: return false;
    }
}
