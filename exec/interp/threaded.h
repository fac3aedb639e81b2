// Threaded code: each op's handler ends by jumping to the next one's.
#pragma once

#include "exec/translate/op.h"
#include "exec/isa/semantics.h"

// Where tail calls are not guaranteed, the host's stack may grow, so the head of each block looks at it.
#if __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail)) return
#define STACK_IS_DEEP false
#else
#define TAIL_CALL return
#define STACK_IS_DEEP UNLIKELY((uintptr_t)__builtin_frame_address(0) < cpu->runner.stack_limit)
#endif

#define CONTINUE_AT(next) TAIL_CALL(next)->run(cpu, next, fuel, map)

INLINE BlockExit leave(Cpu *cpu, Fuel fuel, uint32_t address, BlockExit why) {
    cpu->reg[REG_PC] = address;
    cpu->runner.fuel = fuel;
    return why;
}

#define TAKE_EXIT(exit)                                                               \
    do {                                                                              \
        fuel -= (exit)->cost;                                                         \
        if (UNLIKELY(fuel < 0)) return leave(cpu, fuel, (exit)->target, EXIT_LOOKUP); \
        CONTINUE_AT((exit)->link);                                                    \
    } while (0)

#define JUMP_THROUGH_CACHE(exit, to)                                                     \
    do {                                                                                 \
        const JumpEntry *entry = &cpu->runner.jumps[jump_cache_index(to)];               \
        fuel -= (exit)->cost;                                                            \
        if (LIKELY(fuel >= 0) && LIKELY(entry->address == (to))) CONTINUE_AT(entry->op); \
        return leave(cpu, fuel, to, EXIT_LOOKUP);                                        \
    } while (0)

// Handlers for the ops that are not instructions.
Handler run_head, run_unplanned, run_end, run_unlinked, run_slow_path, run_counted_branch, run_clock, run_watch;
