#include "sim/timing/threads.h"

#include <sys/param.h>

// That which has been free for the shortest time, or else the first to come free.
static unsigned choose_lane(const Model *model, uint64_t now) {
    const uint64_t *lanes = model->state->lanes;
    unsigned best = 0;
    for (unsigned lane = 1; lane < model->parameters.threads; lane++)
        if (lanes[best] > now ? lanes[lane] < lanes[best] : lanes[lane] <= now && lanes[lane] > lanes[best])
            best = lane;
    return best;
}

// One that has already had its turn and ended may still be running by this one's count.
static unsigned count_running(const Model *model, const Machine *machine, uint64_t now) {
    unsigned runnable = 0, ahead = 1, lanes = model->parameters.threads;
    for (unsigned i = 0; i < machine->state.thread_count && runnable < lanes; i++)
        runnable += !machine->threads[i]->waiting;
    for (unsigned lane = 0; lane < lanes; lane++)
        ahead += lane != model->state->lane && model->state->lanes[lane] > now;
    return MAX(runnable, ahead);
}

// Bare metal chooses its hardware threads, of which the lower half are one cluster. A kernel would spread them.
static unsigned count_in_cluster(const Model *model, const Machine *machine, const Cpu *cpu, unsigned running) {
    unsigned half = howmany(model->parameters.threads, 2), count = 0;
    if (!cpu->system) return howmany(running, 2);
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        const Thread *other = machine->threads[i];
        count += !other->waiting && (other->cpu.hardware_thread < half) == (cpu->hardware_thread < half);
    }
    return count;
}

// The outcome must not depend on where a debugger has stopped, so it holds until the turn ends or threads may change.
void place_thread(Model *model, const Machine *machine, Thread *thread) {
    ModelState *state = model->state;
    Cpu *cpu = &thread->cpu;
    if (thread->number == state->thread && machine->state.turn_end == state->turn_end) return;
    if (thread->number != state->thread) state->pipeline = (Pipeline){0};
    state->thread = thread->number;
    state->turn_end = machine->state.turn_end;
    state->lane = choose_lane(model, cpu->cycles);
    cpu->cycles = MAX(cpu->cycles, state->lanes[state->lane]);
    state->hierarchy.sharers = count_running(model, machine, cpu->cycles);
    state->pipeline.gap =
        (uint8_t)MAX(model->parameters.gap, count_in_cluster(model, machine, cpu, state->hierarchy.sharers));
}
