// The semantic functions as bitcode, for regions to inline. Compiled once for the scalar ones and once for each HVX
// VARIANT; a region passes constants for `mode` and `flat`.
#ifdef VARIANT
#include "gen/hvx_semantics.h"
#define NAME(index) jit_hvx_##index
#else
#include "exec/flow.h"
#include "gen/scalar_semantics.h"
#define NAME(index) jit_scalar_##index
#endif

typedef union Report {
    uint32_t target;
    Reach reach; // all zeros if a guard cancels the access
} Report;

#define DEFINE_FUNCTION(index, tag, flags, vectors)                                                       \
    __attribute__((always_inline)) Outcome NAME(index)(                                                   \
        Cpu * cpu, const FastMap *map, uint32_t *usr, Report *report, Mode mode, int flat, uint32_t imm0, \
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
static __attribute__((noinline)) uint32_t walk_pages(const uintptr_t *pages, Reach access, int32_t stride,
                                                     uint32_t count) {
    for (uint32_t done = 0, step; done < count; done += step, access.address += step * (uint32_t)stride) {
        uint32_t first = first_byte(access), offset = access.address % PAGE_BYTES;
        if (!pages[first >> PAGE_BITS] || pages[(first + access.size - 1) >> PAGE_BITS] != pages[first >> PAGE_BITS])
            return done;
        if (stride == 0) break;
        uint32_t room = stride < 0 ? offset : offset + access.size < PAGE_BYTES ? PAGE_BYTES - offset - access.size : 0;
        step = 1 + room / (stride < 0 ? -(uint32_t)stride : (uint32_t)stride);
    }
    return count;
}

// How many of the first `count` accesses of the progression that starts with these two would pass their checks.
__attribute__((always_inline)) uint32_t jit_safe_count(const uintptr_t *pages, const Reach *first, const Reach *second,
                                                       uint32_t count) {
    if (first->size == 0) return count;
    int32_t stride = (int32_t)(second->address - first->address);
    int64_t travel = (int64_t)stride * count - stride;
    uint32_t low = first->address + (uint32_t)(stride < 0 ? travel : 0);
    uint64_t span = (uint64_t)(stride < 0 ? -travel : travel) + first->size - 1;
    if (UNLIKELY((first->address | (uint32_t)stride) % required_alignment(*first))) return 0;
    uintptr_t entry = pages[low >> PAGE_BITS];
    if (LIKELY(span <= PAGE_BYTES && entry && pages[(low + (uint32_t)span) >> PAGE_BITS] == entry)) return count;
    return walk_pages(pages, *first, stride, count);
}

__attribute__((always_inline)) int jit_count_branch(Jump *jump, int direct, uint32_t target, Meter meter,
                                                    uint32_t stack_pointer) {
    flow_take(direct ? jump : flow_find(jump, target), meter, stack_pointer);
    return 0;
}
#endif
