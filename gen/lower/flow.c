// Straightens a function. A path that calls a helper or fails becomes a bail-out; the others all run, and selects keep
// the results of the one that was taken.
#include "gen/lower/lanes.h"

#include "gen/text.h"

enum { MAX_BLOCKS = 128, ALWAYS = 0 };

typedef struct BasicBlock {
    LLVMBasicBlockRef block;
    bool bails_out;
    StepNumber reached;  // whether it runs, or ALWAYS
    StepNumber taken[2]; // the same for its ways on
    StepNumber usr;      // at its end, or 0 if that is unchanged
} BasicBlock;

typedef struct Flow {
    Lowering *lowering;
    unsigned count;
    BasicBlock blocks[MAX_BLOCKS]; // each after all that lead to it
    bool has_stored;
} Flow;

static unsigned way_count(const BasicBlock *block) {
    return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block->block));
}

static BasicBlock *find(Flow *flow, LLVMBasicBlockRef wanted) {
    for (BasicBlock *block = flow->blocks; block < flow->blocks + flow->count; block++)
        if (block->block == wanted) return block;
    return NULL;
}

static BasicBlock *successor(Flow *flow, const BasicBlock *block, unsigned way) {
    return find(flow, LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block->block), way));
}

static bool calls_out(LLVMValueRef instruction) {
    const char *name = callee_name(instruction);
    bool is_known = starts_with(name, "llvm.") || starts_with(name, "lowered_");
    return *name && (!is_known || same(name, "lowered_fail") || same(name, "lowered_unsupported"));
}

// In postorder. A loop runs into the limit on depth.
static bool visit(Flow *flow, LLVMBasicBlockRef block, unsigned depth) {
    if (find(flow, block)) return true;
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    BasicBlock added = {.block = block, .bails_out = !LLVMIsAReturnInst(last)};
    if (depth == MAX_BLOCKS || LLVMIsASwitchInst(last)) return false;
    for (unsigned way = 0; way < way_count(&added); way++) {
        if (!visit(flow, LLVMGetSuccessor(last, way), depth + 1)) return false;
        added.bails_out &= successor(flow, &added, way)->bails_out;
    }
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        added.bails_out |= calls_out(at);
    if (flow->count == MAX_BLOCKS) return false;
    flow->blocks[flow->count++] = added;
    return true;
}

static StepNumber combine(Flow *flow, IrOp op, StepNumber a, StepNumber b) {
    return a && b ? add_step(flow->lowering, (TemplateStep){op, .a = a, .b = b}) : op == IR_AND ? a | b : ALWAYS;
}

static StepNumber choose(Flow *flow, bool wide, StepNumber condition, StepNumber a, StepNumber b) {
    if (!b || !condition || a == b) return a;
    return add_step(flow->lowering, (TemplateStep){IR_SELECT, wide, .a = condition, .b = a, .c = b});
}

static StepNumber usr_of(Flow *flow, const BasicBlock *block) {
    return block->usr ?: add_step(flow->lowering, (TemplateStep){IR_GET, .aux = TEMPLATE_USR});
}

static LLVMValueRef incoming(LLVMValueRef phi, const BasicBlock *from) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from->block) i++;
    return LLVMGetIncomingValue(phi, i);
}

// The value of a phi, or with none, of *usr.
static StepNumber merge(Flow *flow, const BasicBlock *block, LLVMValueRef phi) {
    StepNumber merged = 0;
    for (const BasicBlock *from = flow->blocks; from < block; from++)
        for (unsigned way = 0; !from->bails_out && way < way_count(from); way++)
            if (successor(flow, from, way) == block)
                merged = choose(flow, phi && is_wide(phi), from->taken[way],
                                phi ? step_of(flow->lowering, incoming(phi, from)) : usr_of(flow, from), merged);
    return merged;
}

static void merge_vectors(Flow *flow, const BasicBlock *block, LLVMValueRef phi) {
    Lanes merged = {0};
    for (const BasicBlock *from = flow->blocks; from < block; from++) {
        for (unsigned way = 0; !from->bails_out && way < way_count(from); way++) {
            if (successor(flow, from, way) != block) continue;
            Lanes own = lanes_of(flow->lowering, incoming(phi, from));
            merged =
                merged.count && from->taken[way] ? select_lanes(flow->lowering, from->taken[way], own, merged) : own;
        }
    }
    remember_lanes(flow->lowering, phi, merged);
}

// False if only paths that bail out lead here.
static bool enter(Flow *flow, BasicBlock *block) {
    bool is_reached = block == flow->blocks, may_be_skipped = false, usr_changes = false;
    for (const BasicBlock *from = flow->blocks; from < block; from++) {
        for (unsigned way = 0; !from->bails_out && way < way_count(from); way++) {
            const BasicBlock *to = successor(flow, from, way);
            may_be_skipped |= to > block && !to->bails_out;
            is_reached |= to == block;
            usr_changes |= to == block && from->usr;
        }
    }
    for (const BasicBlock *from = flow->blocks; may_be_skipped && from < block; from++)
        for (unsigned way = 0; !from->bails_out && way < way_count(from); way++)
            if (successor(flow, from, way) == block)
                block->reached =
                    block->reached ? combine(flow, IR_OR, block->reached, from->taken[way]) : from->taken[way];
    if (usr_changes) block->usr = merge(flow, block, NULL);
    return is_reached;
}

static void leave(Flow *flow, BasicBlock *block, LLVMValueRef branch) {
    Lowering *lowering = flow->lowering;
    block->taken[0] = block->taken[1] = block->reached;
    if (way_count(block) < 2) return;
    StepNumber truth = step_of(lowering, LLVMGetCondition(branch));
    bool bails_out = successor(flow, block, 0)->bails_out || successor(flow, block, 1)->bails_out;
    for (unsigned way = 0; way < 2; way++) {
        if (bails_out && !successor(flow, block, way)->bails_out) continue;
        StepNumber own = way ? combine(flow, IR_XOR, truth, constant_step(lowering, 1)) : truth;
        block->taken[way] = combine(flow, IR_AND, block->reached, own);
        if (bails_out) add_step(lowering, (TemplateStep){IR_BAIL_OUT, .a = block->taken[way]});
    }
    lowering->failed |= bails_out && flow->has_stored;
}

static uint8_t small_argument(LLVMValueRef call, unsigned index) {
    return (uint8_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, index));
}

// The functions of gen/lower/bodies.c and exec/isa/semantics.h.
static StepNumber lower_call(Flow *flow, LLVMValueRef call, const char *name) {
    Lowering *lowering = flow->lowering;
    bool pair = same(name, "lowered_get_pair") || same(name, "lowered_set_pair");
    if (starts_with(name, "lowered_get"))
        return add_step(lowering, (TemplateStep){IR_GET, pair, .aux = small_argument(call, 0)});
    StepNumber last = step_of(lowering, LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1));
    if (starts_with(name, "lowered_set"))
        return add_step(lowering, (TemplateStep){IR_SET, pair, small_argument(call, 0), .a = last});
    StepNumber first = step_of(lowering, LLVMGetOperand(call, 0));
    if (same(name, "lowered_jump")) return add_step(lowering, (TemplateStep){IR_JUMP, .a = first, .b = last});
    bool stores = same(name, "lowered_store");
    lowering->failed |= flow->has_stored;
    flow->has_stored |= stores;
    return add_step(lowering, (TemplateStep){stores ? IR_STORE : IR_LOAD, .aux = small_argument(call, 1), .a = first,
                                             .b = stores ? last : 0});
}

static void lower_instruction(Flow *flow, BasicBlock *block, LLVMValueRef instruction) {
    Lowering *lowering = flow->lowering;
    LLVMValueRef usr = LLVMGetParam(lowering->function, 0);
    const char *name = callee_name(instruction);
    unsigned before = lowering->count;
    StepNumber step;
    if (starts_with(name, "llvm.lifetime.") || same(name, "llvm.assume") || LLVMIsAAllocaInst(instruction)) return;
    if (lowering->vectors && concerns_vectors(instruction)) {
        lowering->failed |= LLVMIsAStoreInst(instruction) && block->reached != ALWAYS;
        if (LLVMIsAPHINode(instruction) && is_vector(instruction))
            merge_vectors(flow, block, instruction);
        else
            lower_vector_instruction(lowering, instruction);
        return;
    }
    if (LLVMIsAPHINode(instruction))
        step = merge(flow, block, instruction);
    else if (LLVMIsALoadInst(instruction) && LLVMGetOperand(instruction, 0) == usr)
        step = usr_of(flow, block);
    else if (LLVMIsAStoreInst(instruction) && LLVMGetOperand(instruction, 1) == usr)
        step = block->usr = step_of(lowering, LLVMGetOperand(instruction, 0));
    else
        step = starts_with(name, "lowered_") ? lower_call(flow, instruction, name) : lower_value(lowering, instruction);
    lowering->failed |= !step;
    remember(lowering, instruction, step);
    for (unsigned i = before; block->reached != ALWAYS && i < lowering->count; i++) // an effect cannot be selected
        lowering->failed |= lowering->steps[i].op >= IR_LOAD && lowering->steps[i].op != IR_IMMEDIATE;
}

bool lower_function(Lowering *lowering) {
    Flow flow = {.lowering = lowering};
    if (!visit(&flow, LLVMGetEntryBasicBlock(lowering->function), 0)) return false;
    for (unsigned i = 0; i < flow.count / 2; i++) {
        BasicBlock other = flow.blocks[i];
        flow.blocks[i] = flow.blocks[flow.count - 1 - i];
        flow.blocks[flow.count - 1 - i] = other;
    }
    for (BasicBlock *block = flow.blocks; block < flow.blocks + flow.count && !lowering->failed; block++) {
        block->bails_out = block->bails_out || !enter(&flow, block);
        if (block->bails_out) continue;
        LLVMValueRef at = LLVMGetFirstInstruction(block->block), last = LLVMGetBasicBlockTerminator(block->block);
        for (; at != last && !lowering->failed; at = LLVMGetNextInstruction(at)) lower_instruction(&flow, block, at);
        leave(&flow, block, last);
        if (!LLVMIsAReturnInst(last)) continue;
        lowering->failed |= block->reached != ALWAYS;
        if (block->usr) add_step(lowering, (TemplateStep){IR_SET, .aux = TEMPLATE_USR, .a = block->usr});
    }
    if (lowering->vectors && !lowering->failed) finish_vectors(lowering);
    return !flow.blocks->bails_out && !lowering->failed;
}
