// What the files that drive the timing model share.
#pragma once

#include "sim/timing/hierarchy.h"
#include "sim/timing/pipeline.h"
#include "sim/timing/predictor.h"
#include "decode/cores.h"

// With the hierarchy's, which follows it in memory, all that decides how long the next packets take.
typedef struct ModelState {
    uint64_t cycles;   // of all threads, one after another
    Pipeline pipeline; // of the thread that ran last
    unsigned thread;   // its number
    uint64_t turn_end; // of its turn, as long as nothing can have changed which threads run; otherwise 0
    uint64_t lanes[MAX_HARDWARE_THREADS]; // the cycle until which each hardware thread is taken
    unsigned lane;
    Predictor predictor;
    HierarchyState hierarchy;
} ModelState;

typedef struct Model {
    ModelState *state;
    Parameters parameters;
    Hierarchy hierarchy;
    Costs *running; // is to be up to date at every branch, or is NULL
    Sites sites;
} Model;
