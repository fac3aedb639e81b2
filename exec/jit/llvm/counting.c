#include "exec/jit/llvm/counting.h"

#include "exec/profile/edge_counters.h"

static LLVMValueRef jump_address(const Translator *t, const RegionBranch *branch) {
    return LLVMConstIntToPtr(int64(t, (uintptr_t)branch->counted), t->pointer);
}

void count_repeats(const Translator *t, const RegionBranch *branch, LLVMValueRef times) {
    if (!branch->counted) return;
    LLVMBuilderRef b = t->builder;
    LLVMValueRef counter = offset_by(t, jump_address(t, branch), offsetof(Jump, count));
    LLVMBuildStore(b, LLVMBuildAdd(b, read(t, t->i64, counter), LLVMBuildZExt(b, times, t->i64, ""), ""), counter);
}

void count_branch(const Translator *t, const RegionPacket *packet, const RegionBranch *branch, LLVMValueRef target) {
    if (!branch->counted || (!target && !branch->is_timed)) {
        count_repeats(t, branch, int32(t, 1));
        return;
    }
    LLVMValueRef arguments[] = {
        jump_address(t, branch),
        int32(t, !target),
        target ?: int32(t, 0),
        LLVMBuildSub(t->builder, read(t, t->i64, t->fuel), int64(t, t->unpaid + packet->cost), ""),
        read(t, t->i32, t->slots[REG_SP] ?: home_of(t, REG_SP)),
    };
    call_library(t, "jit_count_branch", arguments, sizeof arguments / sizeof *arguments);
}
