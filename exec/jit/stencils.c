// The source of the stencils. It is compiled without PIC, so that the address of a hole folds into an instruction, and
// is never linked.
#include "gen/scalar_semantics.h"
#include "exec/interp/handlers.h"
#include "exec/jit/stencil.h"
#include "exec/profile/edge_counters.h"

// NOLINTBEGIN(performance-no-int-to-ptr,clang-analyzer-core.CallAndMessage)
#pragma GCC diagnostic ignored "-Wuninitialized"

extern char hole_slot0[], hole_slot1[], hole_slot2[], hole_slot3[], hole_slot4[], hole_slot5[], hole_slot6[],
    hole_slot7[];
extern Handler hole_next, hole_taken, hole_failed;

#define SLOT(base, n) (char *)(base) + (uintptr_t)hole_slot##n

// These go through asm because the compiler takes an address to be small and not zero.
#define IMMEDIATE(hole)                                    \
    ({                                                     \
        uint32_t value;                                    \
        __asm__("movl $hole_" #hole ", %0" : "=r"(value)); \
        value;                                             \
    })
#define WIDE(type, hole)                                      \
    ({                                                        \
        type value;                                           \
        __asm__("movabsq $hole_" #hole ", %0" : "=r"(value)); \
        value;                                                \
    })

// Native code needs no `op`, so its register is scratch, and carries the target from an indirect branch to its exit.
#define STENCIL(name) BlockExit stencil_##name(Cpu *cpu, __attribute__((unused)) Op *op, Fuel fuel, const SoftTlb *map)
#define GO_TO(hole)                                   \
    do {                                              \
        Op *unset;                                    \
        TAIL_CALL hole_##hole(cpu, unset, fuel, map); \
    } while (0)
#define CARRY_TO(hole, target) TAIL_CALL hole_##hole(cpu, (Op *)(uintptr_t)(target), fuel, map)
#define CARRIED ((uint32_t)(uintptr_t)op)

#define DEFINE_STENCIL(variant, how, is_flat, index, tag, flags)                                            \
    STENCIL(variant##_##index) {                                                                            \
        Context cx = {.mode = (how), .cpu = cpu, .usr = &cpu->reg[REG_USR], .map = map, .flat = (is_flat)}; \
        void *reg[] = {FOR_EACH_OPERAND(SLOT, cpu)};                                                        \
        Outcome outcome = semantics_##tag(&cx, reg, IMMEDIATE(imm0), IMMEDIATE(imm1));                      \
        if (UNLIKELY(outcome == OUTCOME_FAILED)) GO_TO(failed);                                             \
        if (outcome != OUTCOME_JUMPED || (how) == MODE_PROBE) GO_TO(next);                                  \
        if ((flags) & ROW_DIRECT) GO_TO(taken);                                                             \
        CARRY_TO(taken, cx.target);                                                                         \
    }

#define DEFINE_CHECKED(index, tag, flags, vectors) DEFINE_STENCIL(checked, MODE_CHECKED, false, index, tag, flags)
#define DEFINE_ACCESSES(index, tag, flags, vectors)                \
    DEFINE_STENCIL(flat, MODE_CHECKED, true, index, tag, flags)    \
    DEFINE_STENCIL(trusted, MODE_TRUSTED, true, index, tag, flags) \
    DEFINE_STENCIL(probe, MODE_PROBE, true, index, tag, flags)

FAST_ACTIONS(DEFINE_CHECKED)
FAULTING_ACTIONS(DEFINE_ACCESSES)

// Goes on in threaded code, with handler wide1 at op wide0.
STENCIL(hand_over) { TAIL_CALL WIDE(Handler *, wide1)(cpu, WIDE(Op *, wide0), fuel, map); }

#define PAY_FOR_EXIT()                           \
    __asm__ volatile("incl hole_counter(%rip)"); \
    fuel -= WIDE(Fuel, wide0)

STENCIL(direct_exit) {
    PAY_FOR_EXIT();
    if (fuel >= 0) GO_TO(taken);
    GO_TO(failed);
}

STENCIL(indirect_exit) {
    const JumpEntry *entry = &cpu->runner.jumps[jump_cache_index(CARRIED)];
    PAY_FOR_EXIT();
    cpu->reg[REG_PC] = CARRIED;
    if (UNLIKELY(fuel < 0) || UNLIKELY(entry->address != CARRIED)) GO_TO(failed);
    CONTINUE_AT(entry->op);
}

// Before an exit whose cost is wide0, these count the jump wide1, or its sibling for the target.
STENCIL(count_jump) {
    WIDE(Jump *, wide1)->count++;
    GO_TO(next);
}

STENCIL(count_call) {
    edge_counters_take(WIDE(Jump *, wide1), fuel - WIDE(Fuel, wide0), cpu->reg[REG_SP]);
    GO_TO(next);
}

STENCIL(count_indirect) {
    edge_counters_take(edge_counters_find(WIDE(Jump *, wide1), CARRIED), fuel - WIDE(Fuel, wide0), cpu->reg[REG_SP]);
    CARRY_TO(next, op);
}

STENCIL(expect_target) {
    if (CARRIED != IMMEDIATE(imm0)) CARRY_TO(failed, op);
    GO_TO(next);
}

// NOLINTEND(performance-no-int-to-ptr,clang-analyzer-core.CallAndMessage)
