// The scalar semantic functions as bitcode, with what regions need beside them.
#include "gen/scalar_semantics.h"
#include "exec/jit/llvm/bitcode.h"
#include "exec/jit/llvm/progression.h"
#include "exec/profile/edge_counters.h"

#define NAME(index) jit_scalar_##index
FAST_ACTIONS(DEFINE_FUNCTION) // NOLINT(readability-non-const-parameter)

// These two take the first accesses of a progression of `count`.

// A quick test without branches, for short loops. Leaves *evidence nonzero only if all will pass their checks.
__attribute__((always_inline)) uint32_t jit_gather_evidence(const uintptr_t *pages, const Reach *first,
                                                            const Reach *second, uint32_t count, uintptr_t *evidence) {
    uint32_t stride = second->address - first->address, travel = stride * (count - 1), reach = PAGE_BYTES - first->size;
    uint32_t start = first->address, end = start + travel;
    if (first->fit == FIT_ANYWHERE) *((int32_t)stride < 0 ? &start : &end) += first->size - 1;
    uintptr_t one = pages[start >> PAGE_BITS], other = pages[end >> PAGE_BITS];
    bool near = (stride + reach <= 2 * reach) & (travel + reach <= 2 * reach);
    bool aligned = ((first->address | stride) & (required_alignment(*first) - 1)) == 0;
    bool joined = first->fit != FIT_ANYWHERE || one == other;
    *evidence &= first->size == 0 ? UINTPTR_MAX : one & other & -(uintptr_t)(near & aligned & joined);
    return 0;
}

__attribute__((always_inline)) uint32_t jit_safe_count(const uintptr_t *pages, const Reach *first, const Reach *second,
                                                       uint32_t count) {
    return count_safe_accesses(pages, first->address, (int32_t)(second->address - first->address), first->size,
                               first->fit, count);
}

__attribute__((always_inline)) int jit_count_branch(Jump *jump, int direct, uint32_t target, Fuel fuel,
                                                    uint32_t stack_pointer) {
    edge_counters_take(direct ? jump : edge_counters_find(jump, target), fuel, stack_pointer);
    return 0;
}
