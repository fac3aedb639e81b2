// Puts a stretch's vector work in order. Sixteen registers of AVX2 hold only four vectors, so it is done in slices: all
// that one part of one result needs, and then the next.
#pragma once

#include "exec/jit/vector/dag.h"

// A store or a guard.
typedef struct Root {
    PartNode node;
    bool is_placed;
    uint16_t next; // one more than the index of another root with the same operand, or 0
} Root;

typedef struct Scheduler {
    Dag *dag;
    VectorCode *code;
    Root *roots;
    bool takes_pairs; // a slice has two parts, so that the host can work on one while the other waits
    bool hurries;
    struct NodeState {
        bool is_live;
        uint16_t cost;   // one more than that of a shuffle with its share of those before it, or 0
        uint16_t place;  // one more than its index in the code, or 0
        uint16_t stores; // as Root.next
    } states[STRETCH_MAX_NODES];
    uint64_t slice[STRETCH_MAX_NODES / 64]; // a bit for each node
} Scheduler;

// Adds what the roots need to the code, as its next stretch. Guards must come first. The stores keep their order only
// if `in_order`. False if there is no room.
bool schedule(Scheduler *scheduler, Dag *dag, Root *roots, unsigned root_count, bool in_order, VectorCode *code);
