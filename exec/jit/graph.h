// The code that is compiled together, as a graph: one block at the first level, and a region of hot ones at the second.
#pragma once

#include "exec/translate/blocks.h"

enum { GRAPH_MAX_BLOCKS = 128, GRAPH_MAX_SEGMENTS = 640, NO_SEGMENT = -1 };

typedef struct Successor {
    bool exists;
    bool is_mid_packet; // between two branches of one packet
    int16_t segment;    // or NO_SEGMENT, if it lies outside the graph
    uint32_t address;   // NO_ADDRESS if it is only known when the branch runs
    uint32_t count;
    Fuel cost;
    Op *exit;                // or NULL, if it is reached without one
    const struct Way *timed; // or NULL
} Successor;

// Ops of one block that run straight on. Only the last can branch.
typedef struct Segment {
    Block *block;
    uint16_t first, end;
    Successor taken, next;
    Successor returned; // where a call comes back
    uint16_t predecessors;
    bool is_entry;
} Segment;

typedef struct Graph {
    unsigned block_count, segment_count;
    Block *blocks[GRAPH_MAX_BLOCKS];
    Segment segments[GRAPH_MAX_SEGMENTS]; // the first is the seed's
    uint16_t order[GRAPH_MAX_SEGMENTS];   // each after those that lead to it, loops apart, and hot ways first
    unsigned order_count;
} Graph;

// How a region finds its blocks.
typedef struct Scout {
    Block *(*find)(void *context, uint32_t address); // NULL unless that block may join
    uint32_t (*times_taken)(void *context, const Op *exit);
    void *context;
    unsigned max_ops;
} Scout;

void graph_of_block(Graph *graph, Block *block);
bool graph_of_region(Graph *graph, Block *seed, const Scout *scout); // false if the host is out of memory

// The branch that ends a segment, if it has one.
static inline const Row *segment_branch(const Segment *segment) {
    return segment->taken.exists ? &isa_rows[block_origins(segment->block)[segment->end - 1].opcode] : NULL;
}

// The ORIGIN_COUNT before it, or NULL.
static inline const Op *counting_op(const Segment *segment) {
    bool is_counted =
        segment->end - segment->first >= 2 && block_origins(segment->block)[segment->end - 2].opcode == ORIGIN_COUNT;
    return is_counted ? &segment->block->head.body[segment->end - 2] : NULL;
}

static inline struct Jump *counted_jump(const Segment *segment) {
    return counting_op(segment) ? counting_op(segment)->jump : NULL;
}
