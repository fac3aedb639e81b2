// How fast code keeps time for a tool that models a pipeline. A *node* stands for a block that is entered in some state
// of the pipeline. Each of its ways out has a *passage*, which the tool fills in when it is first taken, and which from
// then on gives the cycles and the next node in one addition.
#pragma once

#include "exec/cpu/state.h"

// Cpu.runner.pace has cycles in its upper half, and the offset of the current node in its lower half.
enum { PACE_CYCLE_SHIFT = 32 };

typedef struct Passage {
    int64_t step; // to add to the pace
    uint64_t count;
} Passage;
#define UNFILLED_STEP INT64_MIN

// A node has two passages for each way: the second is taken after a wrong prediction.
enum {
    MAX_WAYS = 3,
    MISPREDICTED = sizeof(Passage),
    WAY_BYTES = 2 * sizeof(Passage),
    NODE_BYTES = MAX_WAYS * WAY_BYTES
};

// Those to a target that is only known when the branch runs are in a cache.
typedef struct FarPassage {
    uint32_t from, target; // the former is the offset that a near passage would have
    Passage passage;
    void *owner; // the tool's
} FarPassage;

enum { FAR_PASSAGES = 1 << 13, FAR_TARGET_FACTOR = 4 * 2531 };

static inline unsigned far_passage_index(uint32_t from, uint32_t target) {
    return (from + FAR_TARGET_FACTOR * target) / sizeof(Passage) % FAR_PASSAGES;
}

// A way out of a block. Its pointers lead into the memory's annex.
typedef struct Way {
    // After the prediction, takes the passage to Cpu.runner.sources[0]; or if the pace has had UNFILLED_STEP added, the
    // near one.
    void (*pass)(const struct Way *way, Cpu *cpu);
    uint8_t *nodes;
    FarPassage *far_passages;
    uint32_t offset;     // of its passages in a node
    uint8_t *prediction; // the state of the branch's predictor, or NULL
    uint64_t successors; // shifted right by a state, it gives the next, in which MISPREDICTED may be set
} Way;

static inline void way_predict(const Way *way) {
    if (way->prediction) *way->prediction = (uint8_t)(way->successors >> *way->prediction);
}

// After that: MISPREDICTED, or 0.
static inline unsigned way_outcome(const Way *way) { return way->prediction ? *way->prediction & MISPREDICTED : 0; }

static inline void way_take(const Way *way, Cpu *cpu, uint32_t target) {
    way_predict(way);
    cpu->runner.sources[0] = target;
    way->pass(way, cpu);
}
