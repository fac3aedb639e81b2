#include "sim/standalone/vector_contexts.h"

#include <string.h>

void vector_contexts_reset(Board *board) {
    memset(board->context_of, -1, sizeof board->context_of);
    board->context_of[0] = 0;
    for (unsigned i = 0; i < MAX_HVX_CONTEXTS; i++) board->contexts[i].holder = i ? -1 : 0;
}

static int selected_context(const Thread *thread) {
    uint32_t ssr = *ssr_of(thread);
    const System *system = thread->cpu.system;
    if (!(ssr >> SSR_XE_SHIFT) || !(system->reg[SREG_MODECTL] >> thread->number & 1)) return -1;
    return (int)((ssr >> SSR_XA_SHIFT & 7) % system->core->hvx_contexts);
}

static void put_back(Board *board, const Thread *thread) {
    VectorContext *context = &board->contexts[board->context_of[thread->number]];
    memcpy(context->registers, thread->cpu.vector, sizeof context->registers);
    context->holder = -1;
    board->context_of[thread->number] = -1;
}

void vector_contexts_follow(Machine *machine, Thread *thread) {
    Board *board = board_of(machine);
    int wanted = selected_context(thread), held = (int)board->context_of[thread->number];
    if (wanted < 0 || wanted == held) return;
    if (held >= 0) put_back(board, thread);
    VectorContext *context = &board->contexts[wanted];
    const Thread *holder = context->holder < 0 ? NULL : thread_numbered(machine, context->holder);
    memcpy(thread->cpu.vector, holder ? holder->cpu.vector : context->registers, sizeof context->registers);
    for (unsigned reg = REG_V0; reg < REG_VECTOR_END; reg++) cpu_define(&thread->cpu, reg);
    if (holder && selected_context(holder) != wanted) board->context_of[holder->number] = -1;
    context->holder = (int)thread->number;
    board->context_of[thread->number] = (int8_t)wanted;
}
