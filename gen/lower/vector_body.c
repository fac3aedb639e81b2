// How an HVX function gets and leaves its vectors, and what its finished template says of it.
#include "gen/lower/lanes.h"

#include "gen/text.h"

#include <string.h>

bool concerns_vectors(LLVMValueRef instruction) {
    return is_vector(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction) ||
           LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind;
}

static uint64_t constant_operand(Lowering *lowering, LLVMValueRef instruction, unsigned index) {
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(instruction, index));
    lowering->failed |= !constant;
    return constant ? LLVMConstIntGetZExtValue(constant) : 0;
}

// The step that gets the first part at a pointer, which leads into an operand or the instruction's one access.
static VectorStep first_part(Lowering *lowering, LLVMValueRef pointer) {
    VectorLowering *vectors = lowering->vectors;
    if (LLVMIsAGetElementPtrInst(pointer)) {
        LLVMTypeRef element = LLVMGetGEPSourceElementType(pointer);
        uint64_t offset = constant_operand(lowering, pointer, 1);
        lowering->failed |= element != LLVMInt8TypeInContext(LLVMGetTypeContext(element)) || offset % vectors->width;
        VectorStep step = first_part(lowering, LLVMGetOperand(pointer, 0));
        step.c += (uint16_t)(offset / vectors->width);
        return step;
    }
    if (same(callee_name(pointer), "lowered_vector"))
        return (VectorStep){V_GET, .aux = (uint8_t)constant_operand(lowering, pointer, 0)};
    lowering->failed |= !same(callee_name(pointer), "lowered_reach");
    if (lowering->failed) return (VectorStep){0};
    StepNumber address = step_of(lowering, LLVMGetOperand(pointer, 0));
    lowering->failed |= vectors->template.address && vectors->template.address != address;
    vectors->template.address = address;
    vectors->template.is_rounded = constant_operand(lowering, pointer, 1);
    return (VectorStep){.op = V_LOAD};
}

static Lanes lower_load(Lowering *lowering, LLVMValueRef instruction) {
    Lanes lanes = shaped_like(lowering, instruction);
    VectorStep step = first_part(lowering, LLVMGetOperand(instruction, 0));
    for (unsigned part = 0; part < parts_in(lowering, &lanes); part++, step.c++)
        set_part(lowering, &lanes, part, add_part(lowering, step));
    return lanes;
}

static void lower_store(Lowering *lowering, LLVMValueRef instruction) {
    Lanes lanes = lanes_of(lowering, LLVMGetOperand(instruction, 0));
    VectorStep step = first_part(lowering, LLVMGetOperand(instruction, 1));
    step.op = step.op == V_GET ? V_SET : V_STORE;
    lowering->failed |= lanes.count * lanes.size % lowering->vectors->width;
    for (unsigned part = 0; part < parts_in(lowering, &lanes); part++, step.c++)
        step.a = part_of(lowering, &lanes, part), add_part(lowering, step);
}

void lower_vector_instruction(Lowering *lowering, LLVMValueRef instruction) {
    Lanes lanes;
    if (LLVMIsAStoreInst(instruction)) lower_store(lowering, instruction);
    if (!is_vector(instruction)) return; // a pointer is read where it is used
    if (LLVMIsALoadInst(instruction))
        lanes = lower_load(lowering, instruction);
    else
        lowering->failed |=
            !lower_move(lowering, instruction, &lanes) && !lower_vector_arithmetic(lowering, instruction, &lanes);
    if (!lowering->failed) remember_lanes(lowering, instruction, lanes);
}

// Finishing.

static bool has_effect(const VectorStep *step) { return step->op == V_SET || step->op == V_STORE; }

// Gives their number.
static unsigned inputs_of(VectorStep *step, PartStep *inputs[3]) {
    inputs[0] = step->op == V_SELECT ? &step->c : &step->a, inputs[1] = &step->b, inputs[2] = &step->c;
    if (step->op == V_SHUFFLE || step->op == V_SELECT) return 2;
    return has_effect(step) ? 1 : step->op >= V_SPLAT ? 0 : operand_count(step->op);
}

static void drop_unused_steps(VectorLowering *vectors) {
    static VectorStep kept[MAX_RAW_STEPS];
    bool is_used[MAX_RAW_STEPS] = {0};
    PartStep places[MAX_RAW_STEPS] = {0}, count = 1, *inputs[3];
    for (unsigned at = vectors->count; --at;) {
        is_used[at] |= has_effect(&vectors->steps[at]);
        for (unsigned i = inputs_of(&vectors->steps[at], inputs); is_used[at] && i--;) is_used[*inputs[i]] = true;
    }
    for (unsigned effects = 0; effects < 2; effects++) {
        for (unsigned at = 1; at < vectors->count; at++) {
            if (!is_used[at] || has_effect(&vectors->steps[at]) != effects) continue;
            kept[count] = vectors->steps[at];
            for (unsigned i = inputs_of(&kept[count], inputs); i--;) *inputs[i] = places[*inputs[i]];
            places[at] = count++;
        }
    }
    memcpy(vectors->steps, kept, count * sizeof *kept);
    vectors->count = count;
}

// The bits of each scalar step that the vector steps, results and faults depend on, as far as a simple look shows.
static void find_needed_bits(const Lowering *lowering, uint64_t *needed) {
    const VectorLowering *vectors = lowering->vectors;
    for (const VectorStep *step = vectors->steps + 1; step < vectors->steps + vectors->count; step++)
        if (step->op == V_SPLAT || step->op == V_SELECT) needed[step->aux] = UINT64_MAX;
    needed[vectors->template.address] = UINT64_MAX;
    for (unsigned at = lowering->count; at; at--) {
        const TemplateStep *step = &lowering->steps[at - 1], *second = &lowering->steps[step->b - !!step->b];
        if (step->op == IR_CONSTANT || (!needed[at] && step->op != IR_SET && step->op != IR_BAIL_OUT)) continue;
        uint64_t bits = UINT64_MAX, low_bits = UINT64_MAX >> __builtin_clzll(needed[at] | 1);
        uint64_t constant =
            second->op == IR_CONSTANT ? lowering->constants->values[second->a | second->b << 8] : UINT64_MAX;
        if (step->op == IR_AND) bits = needed[at] & constant;
        if (step->op == IR_OR || step->op == IR_XOR) bits = needed[at];
        if (step->op == IR_ADD || step->op == IR_SUB || step->op == IR_MUL) bits = low_bits;
        needed[step->a] |= step->op == IR_SHL                    ? low_bits
                           : step->op == IR_SHR && constant < 64 ? needed[at] << constant
                                                                 : bits;
        needed[step->b] |= bits, needed[step->c] |= bits;
    }
}

// A scalar is a control if few of its bits matter, and it steers selects or permutes.
static void find_scalar_control(const Lowering *lowering) {
    VectorLowering *vectors = lowering->vectors;
    uint64_t needed[TEMPLATE_MAX_STEPS + 1] = {0};
    bool moves_bytes = false;
    find_needed_bits(lowering, needed);
    for (const VectorStep *step = vectors->steps + 1; step < vectors->steps + vectors->count; step++)
        moves_bytes |=
            step->op == V_SELECT || step->op == V_LOOK_UP || step->op == V_PERMUTE || step->op == V_PERMUTE_TWO;
    for (unsigned at = 1; moves_bytes && at <= lowering->count; at++)
        if (lowering->steps[at - 1].op == IR_GET && needed[at] && needed[at] <= UINT8_MAX)
            vectors->template.control = lowering->steps[at - 1].aux,
            vectors->template.control_bits = (uint8_t)needed[at];
}

// A vector is one if it alone steers a whole network of blends.
static void find_vector_control(VectorLowering *vectors, unsigned parts) {
    enum { STAGES = 5, SCALAR = 1 << 8 };
    uint16_t sources[MAX_RAW_STEPS] = {0};
    unsigned blends[2 * SCALAR] = {0};
    PartStep *inputs[3];
    for (unsigned at = 1; at < vectors->count; at++) {
        VectorStep *step = &vectors->steps[at];
        sources[at] = (uint16_t)(step->op == V_GET                             ? 1 << step->aux
                                 : step->op == V_SPLAT || step->op == V_SELECT ? SCALAR
                                                                               : 0);
        for (unsigned i = inputs_of(step, inputs); i--;) sources[at] |= sources[*inputs[i]];
        if (step->op == V_BLEND) blends[sources[step->a]]++;
    }
    for (uint8_t operand = 0; 1U << operand < SCALAR; operand++)
        if (blends[1 << operand] >= STAGES * parts)
            vectors->template.control = operand, vectors->template.control_bits = UINT8_MAX;
}

void finish_vectors(Lowering *lowering) {
    VectorLowering *vectors = lowering->vectors;
    unsigned parts = 1;
    drop_unused_steps(vectors);
    for (const VectorStep *step = vectors->steps + 1; step < vectors->steps + vectors->count; step++)
        if (step->op == V_GET && step->c >= parts) parts = step->c + 1U;
    vectors->template.count = (uint16_t)(vectors->count - 1);
    vectors->template.control = NO_CONTROL;
    if (!vectors->template.is_lanewise) {
        find_scalar_control(lowering);
        find_vector_control(vectors, parts);
    }
    lowering->failed |= vectors->template.count > VECTOR_MAX_STEPS;
}
