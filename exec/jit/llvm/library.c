// The semantic functions as bitcode, for regions to inline. Compiled once for the scalar ones and once for each HVX
// VARIANT; a region passes constants for `mode` and `flat`.
#ifdef VARIANT
#include "gen/hvx_semantics.h"
#define NAME(index) jit_hvx_##index
#else
#include "gen/scalar_semantics.h"
#include "exec/jit/llvm/progression.h"
#include "exec/profile/edge_counters.h"
#define NAME(index) jit_scalar_##index
#endif

typedef union Report {
    uint32_t target;
    Reach reach; // all zeros if a guard cancels the access
} Report;

#define DEFINE_FUNCTION(index, tag, flags, vectors)                                                       \
    __attribute__((always_inline)) Outcome NAME(index)(                                                   \
        Cpu * cpu, const SoftTlb *map, uint32_t *usr, Report *report, Mode mode, int flat, uint32_t imm0, \
        uint32_t imm1, void *r0, void *r1, void *r2, void *r3, void *r4, void *r5, void *r6, void *r7) {  \
        Context cx = {.mode = mode, .cpu = cpu, .usr = usr, .map = map, .flat = flat};                    \
        Outcome outcome = semantics_##tag(&cx, (void *[]){r0, r1, r2, r3, r4, r5, r6, r7}, imm0, imm1);   \
        if ((flags) & ROW_FAULTS && mode == MODE_REHEARSAL)                                               \
            report->reach = cx.reach;                                                                     \
        else if ((flags) & ROW_BRANCH)                                                                    \
            report->target = cx.target;                                                                   \
        return outcome;                                                                                   \
    }

FAST_ACTIONS(DEFINE_FUNCTION) // NOLINT(readability-non-const-parameter)

#ifndef VARIANT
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
#endif
