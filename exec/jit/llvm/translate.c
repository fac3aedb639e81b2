#include "exec/jit/llvm/translate.h"

#include "exec/jit/llvm/counting.h"
#include "exec/jit/llvm/fast_loop.h"
#include "exec/jit/llvm/straight_run.h"

enum {
    LOCAL_SCALARS = 9,  // more would only be spilled, and each makes every way in and out longer
    SMALL_REGION = 100, // in a larger one, locals cost more compile time than they save
    FEW_TARGETS = 4,    // more than this go through a table
    MAX_TABLE_WORDS = 1 << 14,
};

static void add_attribute(LLVMValueRef function, unsigned index, const char *name) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0));
}

// Registers.

static void count_uses(Translator *t, uint64_t uses[SLOT_COUNT]) {
    const Region *region = t->region;
    for (const RegionPacket *packet = region->packets; packet < region->packets + region->packet_count; packet++) {
        for (unsigned n = 0; n < packet->operation_count; n++) {
            const Operation *operation = &region->operations[packet->first_operation + n];
            const Row *row = operation->row;
            for (unsigned i = 0; i < row->reg_count; i++) {
                unsigned slot = operation->slot[i];
                bool writes = row->writes >> i & 1, seldom = row_ends_loop(row) && slot != REG_LC0 && slot != REG_LC1;
                uses[slot] += seldom ? 1 : packet->runs * (1 + 2 * writes);
                t->written[slot] |= writes;
            }
            if (row->flags & ROW_FLAGS) uses[REG_USR] += 4 * packet->runs, t->written[REG_USR] = true;
        }
    }
}

static void place_registers(Translator *t) {
    uint64_t uses[SLOT_COUNT] = {0};
    count_uses(t, uses);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        unsigned busier = 0;
        for (unsigned other = 0; other < REG_SCALAR_END; other++)
            busier += uses[other] > uses[slot] || (uses[other] == uses[slot] && other < slot);
        bool wanted = !reg_is_vector(slot) && busier < LOCAL_SCALARS && t->region->packet_count <= SMALL_REGION;
        if (slot == REG_USR && t->region->flags & ROW_FLOAT) wanted = false; // the slow paths take its address
        t->local[slot] = uses[slot] && (wanted || slot_is_temporary(slot));
        if (!t->local[slot]) {
            t->slots[slot] = uses[slot] || slot == REG_USR ? home_of(t, slot) : NULL;
            continue;
        }
        t->slots[slot] = new_local_slot(t, slot);
        if (!slot_is_temporary(slot)) copy_slot(t, slot, t->slots[slot], home_of(t, slot));
    }
}

// Ways out.

// The store is volatile so that it stays here, rather than become a register that the hot path has to set.
static void leave_for(const Translator *t, LLVMValueRef address, LLVMBasicBlockRef way_out) {
    LLVMSetVolatile(LLVMBuildStore(t->builder, address, home_of(t, REG_PC)), true);
    LLVMBuildBr(t->builder, way_out);
}

static void leave_for_slow_path(const Translator *t, const RegionPacket *packet) {
    pay(t, int64(t, t->unpaid));
    leave_for(t, int32(t, packet->address), t->to_slow_path);
}

static LLVMValueRef is_spent(const Translator *t, LLVMValueRef fuel) {
    return LLVMBuildICmp(t->builder, LLVMIntSLT, fuel, int64(t, 0), "");
}

static void leave_if_spent(const Translator *t, LLVMValueRef fuel, LLVMValueRef address) {
    LLVMBasicBlockRef going_on = split(t, is_spent(t, fuel), 0, NEARLY_ALWAYS);
    leave_for(t, address, t->to_jump_cache);
    resume(t, going_on);
}

static void store_locals(const Translator *t) {
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (t->local[slot] && t->written[slot] && !slot_is_temporary(slot))
            copy_slot(t, slot, home_of(t, slot), t->slots[slot]);
}

static void return_to_engine(const Translator *t, BlockExit why) {
    LLVMBuildStore(t->builder, read(t, t->i64, t->fuel), offset_by(t, t->cpu, offsetof(Cpu, runner.fuel)));
    LLVMBuildRet(t->builder, int32(t, why));
}

static void build_ways_out(const Translator *t) {
    LLVMBuilderRef b = t->builder;
    resume(t, t->to_slow_path);
    store_locals(t);
    return_to_engine(t, EXIT_SLOW_PATH);

    resume(t, t->to_jump_cache);
    store_locals(t);
    LLVMValueRef fuel = read(t, t->i64, t->fuel), target = read(t, t->i32, home_of(t, REG_PC));
    LLVMSetVolatile(target, true);
    LLVMValueRef index =
        LLVMBuildAnd(b, LLVMBuildLShr(b, target, int32(t, 2), ""), int32(t, JUMP_CACHE_ENTRIES - 1), "");
    LLVMValueRef jumps = read(t, t->pointer, offset_by(t, t->cpu, offsetof(Cpu, runner.jumps)));
    LLVMValueRef entry = LLVMBuildGEP2(b, LLVMArrayType2(t->i8, sizeof(JumpEntry)), jumps, &index, 1, "");
    LLVMValueRef cached = LLVMBuildICmp(b, LLVMIntEQ, read(t, t->i32, entry), target, "");
    LLVMBasicBlockRef to_engine = split(t, LLVMBuildAnd(b, cached, LLVMBuildNot(b, is_spent(t, fuel), ""), ""), 1, 0);
    LLVMValueRef op = read(t, t->pointer, offset_by(t, entry, offsetof(JumpEntry, op)));
    LLVMValueRef call =
        LLVMBuildCall2(b, t->handler_type, read(t, t->pointer, op), (LLVMValueRef[]){t->cpu, op, fuel, t->map}, 4, "");
    LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
    LLVMBuildRet(b, call);

    resume(t, to_engine);
    return_to_engine(t, EXIT_LLVM);
}

// Control flow. Like a block, a region may run BLOCK_MAX_PACKETS packets on one look at the fuel.

// `loop_end` is the operation that branches, if it is the end of a loop.
static void go_to(Translator *t, const RegionPacket *from, uint32_t address, const Operation *loop_end) {
    const RegionPacket *to = region_find(t->region, address);
    LLVMValueRef fuel = pay(t, int64(t, t->unpaid + from->cost));
    if (!to || !to->is_leader) {
        leave_for(t, int32(t, address), t->to_jump_cache);
        return;
    }
    uint8_t *unchecked = &t->unchecked_at[to - t->region->packets];
    if (to <= from || t->unchecked + 1 == BLOCK_MAX_PACKETS)
        leave_if_spent(t, fuel, int32(t, address));
    else if (*unchecked <= t->unchecked)
        *unchecked = (uint8_t)(t->unchecked + 1);
    LLVMBasicBlockRef checked_head = t->checked_heads[to - t->region->packets];
    if (loop_end && checked_head) seldom_retry_fast_loop(t, loop_end, checked_head);
    LLVMBuildBr(t->builder, t->leaders[to - t->region->packets]);
}

// Addresses are too sparse for LLVM to make a jump table of, so a table of our own numbers them first.
static LLVMValueRef number_targets(const Translator *t, LLVMValueRef address, const uint32_t *addresses, unsigned count,
                                   uint32_t low, uint32_t words) {
    LLVMBuilderRef b = t->builder;
    uint8_t numbers[MAX_TABLE_WORDS + 1];
    memset(numbers, (int)count, words + 1);
    for (unsigned i = 0; i < count; i++) numbers[(addresses[i] - low) / 4] = (uint8_t)i;
    LLVMValueRef content = LLVMConstStringInContext(t->context, (const char *)numbers, words + 1, true);
    LLVMValueRef table = LLVMAddGlobal(t->module, LLVMTypeOf(content), "");
    LLVMSetInitializer(table, content);
    LLVMSetGlobalConstant(table, true);
    LLVMSetLinkage(table, LLVMPrivateLinkage);
    LLVMValueRef bytes =
        LLVMBuildSub(b, address, int32(t, low), ""); // rotated, so that a misaligned one is out of range
    LLVMValueRef word =
        LLVMBuildOr(b, LLVMBuildLShr(b, bytes, int32(t, 2), ""), LLVMBuildShl(b, bytes, int32(t, 30), ""), "");
    word = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, word, int32(t, words), ""), word, int32(t, words), "");
    return LLVMBuildZExt(b, read(t, t->i8, LLVMBuildGEP2(b, t->i8, table, &word, 1, "")), t->i32, "");
}

// Jumps to whichever of these packets is at `address`, or else goes on building.
static void dispatch(const Translator *t, LLVMValueRef address, const uint16_t *targets, unsigned count) {
    uint32_t addresses[count + 1], low = UINT32_MAX, high = 0;
    uint64_t runs[count + 1];
    runs[0] = 0;
    for (unsigned i = 0; i < count; i++) {
        addresses[i] = t->region->packets[targets[i]].address;
        runs[i + 1] = t->region->packets[targets[i]].runs;
        low = addresses[i] < low ? addresses[i] : low;
        high = addresses[i] > high ? addresses[i] : high;
    }
    bool numbered = count > FEW_TARGETS && count <= UINT8_MAX && (high - low) / 4 < MAX_TABLE_WORDS;
    if (numbered) address = number_targets(t, address, addresses, count, low, (high - low) / 4 + 1);
    LLVMBasicBlockRef otherwise = new_block(t);
    LLVMValueRef choice = LLVMBuildSwitch(t->builder, address, otherwise, count);
    for (unsigned i = 0; i < count; i++)
        LLVMAddCase(choice, int32(t, numbered ? i : addresses[i]), t->leaders[targets[i]]);
    weigh(t, choice, runs);
    resume(t, otherwise);
}

static void take_branch(Translator *t, const RegionPacket *packet, const Operation *branch, const RegionBranch *known) {
    const Row *row = branch->row;
    uint32_t expected = known->target;
    if (row->flags & ROW_DIRECT) {
        count_branch(t, packet, known, NULL);
        go_to(t, packet, expected, NULL);
        return;
    }
    LLVMValueRef target = read(t, t->i32, t->target);
    if (row->flags & ROW_HIDDEN) {
        LLVMBasicBlockRef elsewhere = split(t, equals(t, target, expected), NEARLY_ALWAYS, 0);
        count_branch(t, packet, known, NULL);
        go_to(t, packet, expected, branch);
        resume(t, elsewhere);
    }
    count_branch(t, packet, known, target);
    LLVMValueRef fuel = pay(t, int64(t, t->unpaid + packet->cost));
    if (packet->target_count) {
        leave_if_spent(t, fuel, target);
        dispatch(t, target, &t->region->targets[packet->first_target], packet->target_count);
    }
    leave_for(t, target, t->to_jump_cache);
}

// Packets.

static const Operation *first_operation(const Translator *t, const RegionPacket *packet) {
    return &t->region->operations[packet->first_operation];
}

// From one of its operations on, before which it has no branch.
static void translate_packet(Translator *t, const RegionPacket *packet, const Operation *operation) {
    const RegionBranch *branch = packet->branches;
    uint64_t runs = packet->runs;
    for (; operation < first_operation(t, packet) + packet->operation_count; operation++) {
        if (operation_can_fail(operation)) { // checked apart, so that no result has to be merged with a failure
            LLVMValueRef failed =
                equals(t, call_semantics(t, operation, MODE_PROBE, t->slots, t->target), OUTCOME_FAILED);
            LLVMBasicBlockRef passed = split(t, failed, 0, NEARLY_ALWAYS);
            leave_for_slow_path(t, packet);
            resume(t, passed);
        }
        if (operation->mode == MODE_PROBE) continue;
        LLVMValueRef outcome = call_semantics(t, operation, MODE_TRUSTED, t->slots, t->target);
        if (!operation_branches(operation)) continue;
        runs -= branch->taken < runs ? branch->taken : runs;
        LLVMBasicBlockRef not_taken = split(t, equals(t, outcome, OUTCOME_JUMPED), branch->taken, runs);
        take_branch(t, packet, operation, branch++);
        resume(t, not_taken);
    }
}

static void fall_through(Translator *t, const RegionPacket *packet) {
    const RegionPacket *next = region_find(t->region, packet->next_address);
    if (!packet->falls_through) {
        LLVMBuildUnreachable(t->builder);
    } else if (!next || next->is_leader) {
        go_to(t, packet, packet->next_address, NULL);
    } else {
        t->unpaid += packet->cost;
        if (++t->unchecked < BLOCK_MAX_PACKETS) return;
        leave_if_spent(t, pay(t, int64(t, t->unpaid)), int32(t, next->address));
        t->unpaid = t->unchecked = 0;
    }
}

// Returns the run's last packet. All its checks come first, that of the fuel too if it is a long one.
static const RegionPacket *translate_run(Translator *t, const Stretch *run) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder), failed = new_block(t);
    resume(t, failed);
    leave_for_slow_path(t, run->first);
    resume(t, here);
    Fuel before_last = run->cost - run->last->cost;
    t->unpaid += before_last;
    t->unchecked += (unsigned)(before_last >> FUEL_PACKET_SHIFT);
    if (t->unchecked >= BLOCK_MAX_PACKETS) {
        LLVMValueRef left = LLVMBuildSub(t->builder, read(t, t->i64, t->fuel), int64(t, t->unpaid), "");
        require(t, LLVMBuildNot(t->builder, is_spent(t, left), ""), failed, NEARLY_ALWAYS);
        t->unchecked = 0;
    }
    build_straight_run(t, run, failed);
    return run->last;
}

// An iteration that the rehearsal cannot vouch for runs outside the region, from its second packet on.
static void translate_lone_loop(Translator *t, const Stretch *loop) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(t->builder), no_room = new_block(t), unsure = new_block(t);
    resume(t, no_room);
    leave_for_slow_path(t, loop->first);
    resume(t, unsure);
    translate_packet(t, loop->first, first_operation(t, loop->first));
    go_to(t, loop->first, loop->first->next_address, NULL);
    resume(t, here);
    build_lone_loop(t, loop, no_room, unsure);
    t->unchecked = 0;
    translate_packet(t, loop->last, loop->end);
    fall_through(t, loop->last);
}

// From a leader up to the next.
static void translate_from(Translator *t, const RegionPacket *packet) {
    size_t index = (size_t)(packet - t->region->packets);
    resume(t, t->leaders[index]);
    t->unpaid = 0;
    t->unchecked = t->unchecked_at[index];
    Stretch stretch;
    bool loops = find_loop(&stretch, t->region, packet);
    if (loops && loop_stands_alone(&stretch, t->region)) {
        translate_lone_loop(t, &stretch);
        packet = stretch.last + 1;
    } else if (loops) {
        t->checked_heads[index] = build_fast_loop(t, &stretch);
    }
    for (; !LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(t->builder)); packet++) {
        if (find_straight_run(&stretch, t->region, packet))
            packet = translate_run(t, &stretch);
        else
            translate_packet(t, packet, first_operation(t, packet));
        fall_through(t, packet);
    }
}

static void build_entry(Translator *t) {
    uint16_t entries[REGION_MAX_PACKETS];
    unsigned count = 0;
    t->fuel = new_local(t, t->i64);
    t->target = new_local(t, t->i32);
    LLVMBuildStore(t->builder, LLVMGetParam(t->function, 2), t->fuel);
    place_registers(t);
    for (unsigned i = 0; i < t->region->packet_count; i++) {
        if (t->region->packets[i].is_leader) t->leaders[i] = new_block(t);
        if (t->region->packets[i].is_entry) entries[count++] = (uint16_t)i;
    }
    dispatch(t, read(t, t->i32, offset_by(t, LLVMGetParam(t->function, 1), offsetof(Op, address))), entries, count);
    LLVMBuildUnreachable(t->builder);
}

LLVMValueRef translate_region(LLVMModuleRef module, const Region *region, const char *name) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context), i64 = LLVMInt64TypeInContext(context);
    LLVMTypeRef p = LLVMPointerTypeInContext(context, 0);
    Translator translator =
                   {
                       .region = region,
                       .module = module,
                       .context = context,
                       .builder = LLVMCreateBuilderInContext(context),
                       .i8 = LLVMInt8TypeInContext(context),
                       .i32 = i32,
                       .i64 = i64,
                       .pointer = p,
                       .handler_type = LLVMFunctionType(i32, (LLVMTypeRef[]){p, p, i64, p}, 4, false),
                   },
               *t = &translator;
    t->function = LLVMAddFunction(module, name, t->handler_type);
    t->cpu = LLVMGetParam(t->function, 0);
    t->map = LLVMGetParam(t->function, 3);
    add_attribute(t->function, 1, "noalias"); // no guest access can reach the Cpu
    add_attribute(t->function, LLVMAttributeFunctionIndex, "nounwind");
    if (region->flags & ROW_FLOAT) add_attribute(t->function, LLVMAttributeFunctionIndex, "strictfp");
    resume(t, new_block(t));
    t->to_jump_cache = new_block(t);
    t->to_slow_path = new_block(t);
    build_entry(t);
    for (unsigned i = 0; i < region->packet_count; i++)
        if (region->packets[i].is_leader) translate_from(t, &region->packets[i]);
    build_ways_out(t);
    LLVMDisposeBuilder(t->builder);
    return t->function;
}

// Whether this is bit 0 of a compare's result, which is all ones or all zeros.
static bool is_guard_of_compare(LLVMValueRef instruction) {
    if (LLVMGetInstructionOpcode(instruction) != LLVMAnd) return false;
    LLVMValueRef select = LLVMGetOperand(instruction, 0), mask = LLVMGetOperand(instruction, 1);
    return LLVMIsASelectInst(select) && LLVMIsAConstantInt(mask) && LLVMIsAConstantInt(LLVMGetOperand(select, 1)) &&
           LLVMIsAConstantInt(LLVMGetOperand(select, 2));
}

void expose_conditions(LLVMValueRef function) {
    LLVMBuilderRef b = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
            if (!is_guard_of_compare(at)) continue;
            LLVMValueRef select = LLVMGetOperand(at, 0), mask = LLVMGetOperand(at, 1);
            LLVMPositionBuilderBefore(b, at);
            LLVMReplaceAllUsesWith(at, LLVMBuildSelect(b, LLVMGetOperand(select, 0),
                                                       LLVMBuildAnd(b, LLVMGetOperand(select, 1), mask, ""),
                                                       LLVMBuildAnd(b, LLVMGetOperand(select, 2), mask, ""), ""));
        }
    }
    LLVMDisposeBuilder(b);
}
