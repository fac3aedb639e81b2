// What a machine needs from a timing model. The model counts in each thread's Cpu.cycles.
#pragma once

#include "sim/core/state.h"

typedef struct CycleModel {
    size_t annex_bytes; // that it needs beside the guest's memory
    uint32_t megahertz;

    // Plain data, which with the threads' cycles is all that decides how long the next packets take.
    const void *state;
    size_t state_bytes;

    // To the machine's new program, memory and engine.
    bool (*attach)(struct CycleModel *model, Machine *machine, Failure *failure);

    // Around each run of a thread's packets. The second gives false if the host has run out of memory.
    void (*resume)(struct CycleModel *model, Machine *machine, Thread *thread);
    bool (*suspend)(struct CycleModel *model, const Thread *thread);

    void (*restore)(struct CycleModel *model, const void *state);
} CycleModel;
