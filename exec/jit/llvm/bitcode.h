// The semantic functions as bitcode, for regions to inline. A region passes constants for `mode` and `flat`.
#pragma once

#include "exec/isa/semantics.h"

typedef union Report {
    uint32_t target;
    Reach reach; // all zeros if a guard cancels the access
} Report;

// The file that uses it defines NAME.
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
