// Makes handlers of threaded code out of semantic functions.
#pragma once

#include "exec/interp/threaded.h"

// Indexed by Row.action, less SCALAR_ACTION_COUNT for HVX.
typedef struct Handlers {
    Handler *const *run, *const *probe;
} Handlers;

// Bit n of `vectors` says that operand n is a vector or Q register.
INLINE void *slot_address(Cpu *cpu, const Op *op, unsigned vectors, unsigned n) {
    return vectors >> n & 1 ? (void *)cpu->vector[(size_t)op->slot[n] - REG_V0] : &cpu->reg[op->slot[n]];
}

#define FOR_EACH_OPERAND(F, ...)                                                                                      \
    F(__VA_ARGS__, 0), F(__VA_ARGS__, 1), F(__VA_ARGS__, 2), F(__VA_ARGS__, 3), F(__VA_ARGS__, 4), F(__VA_ARGS__, 5), \
        F(__VA_ARGS__, 6), F(__VA_ARGS__, 7)

// Performs `op`, and either leaves the handler or moves `op` on to the next one.
#define STEP(how, tag, flags, vectors)                                                                            \
    do {                                                                                                          \
        Context cx = {.mode = (how), .cpu = cpu, .usr = &cpu->reg[REG_USR], .map = map};                          \
        void *reg[] = {FOR_EACH_OPERAND(slot_address, cpu, op, vectors)};                                         \
        Outcome outcome = semantics_##tag(&cx, reg, op->imm[0], op->imm[1]);                                      \
        if (UNLIKELY(outcome == OUTCOME_FAILED)) TAIL_CALL run_slow_path(cpu, op, fuel, map);                     \
        op++;                                                                                                     \
        if (!((flags) & ROW_BRANCH) || (how) == MODE_PROBE) break;                                                \
        if (outcome == OUTCOME_JUMPED) {                                                                          \
            if ((flags) & ROW_DIRECT || ((flags) & ROW_HIDDEN && LIKELY(cx.target == op->target))) TAKE_EXIT(op); \
            JUMP_THROUGH_CACHE(op, cx.target);                                                                    \
        }                                                                                                         \
        op++;                                                                                                     \
    } while (0)

#define DEFINE_HANDLER(index, tag, flags, vectors)   \
    static BlockExit run_##tag(HANDLER_PARAMETERS) { \
        STEP(MODE_CHECKED, tag, flags, vectors);     \
        CONTINUE_AT(op);                             \
    }

#define DEFINE_PROBE(index, tag, flags, vectors)       \
    static BlockExit probe_##tag(HANDLER_PARAMETERS) { \
        STEP(MODE_PROBE, tag, flags, vectors);         \
        CONTINUE_AT(op);                               \
    }

#define LIST_HANDLER(index, tag, flags, vectors) [index] = run_##tag,
#define LIST_PROBE(index, tag, flags, vectors) [index] = probe_##tag,

// Defines `name`, a Handlers for the actions of the generated header that the file has included.
#define DEFINE_HANDLERS(name, count)                                            \
    FAST_ACTIONS(DEFINE_HANDLER)                                                \
    FAULTING_ACTIONS(DEFINE_PROBE)                                              \
    const Handlers name = {(Handler *const[count]){FAST_ACTIONS(LIST_HANDLER)}, \
                           (Handler *const[count]){FAULTING_ACTIONS(LIST_PROBE)}}
