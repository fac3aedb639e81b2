// The vector work of one stretch while it is being built: a graph in which no node stands twice.
#pragma once

#include "exec/jit/vector/code.h"

#include <stddef.h>

// Where one byte of a shuffle comes from: a part above bit 8, and a byte of it below. 0 stands for a zero.
typedef uint32_t Source;
static inline Source source_in(Part part, unsigned byte) { return (Source)part << 8 | byte; }
static inline Part source_part(Source source) { return (Part)(source >> 8); }
static inline unsigned source_byte(Source source) { return source & 0xff; }

enum { ZEROS = 0 }; // the first node is that constant
enum { DAG_SLOTS = 1 << 14, DAG_POOL_BYTES = 1 << 20 };

typedef struct Dag {
    unsigned width; // of a part, in bytes
    unsigned count, pool_bytes;
    bool is_full; // so that nothing in it is of use
    Part known[DAG_SLOTS];
    PartNode nodes[STRETCH_MAX_NODES];
    _Alignas(Source) uint8_t pool[DAG_POOL_BYTES];
} Dag;

void dag_start(Dag *dag, unsigned width);

// Finds or adds a node, which is taken as it is.
Part dag_node(Dag *dag, PartNode node);

Part dag_constant(Dag *dag, const uint8_t *bytes);
Part dag_filled(Dag *dag, uint8_t byte);

static inline Part dag_load(Dag *dag, unsigned base, int32_t offset, unsigned size) {
    bool is_q = base == BASE_REGISTERS && offset / (2 * MAX_PART_BYTES) / 4 == 32 / 4;
    return dag_node(dag, (PartNode){V_LOAD, (uint8_t)size, (uint8_t)base, is_q, .offset = offset});
}

// A shuffle is known by its `deep` sources, of which none is a shuffle. Its `near` ones give the same bytes.
Part dag_shuffle(Dag *dag, const Source *deep, const Source *near);

static inline const uint8_t *dag_bytes(const Dag *dag, Part part) { // or NULL, unless it is a constant
    return dag->nodes[part].op == V_CONSTANT ? dag->pool + dag->nodes[part].offset : NULL;
}
static inline const Source *deep_sources(const Dag *dag, Part shuffle) {
    return (const Source *)(dag->pool + dag->nodes[shuffle].offset);
}
static inline const Source *near_sources(const Dag *dag, Part shuffle) {
    return deep_sources(dag, shuffle) + dag->width;
}

// After how many bytes it is sure to repeat itself.
static inline unsigned dag_period(const Dag *dag, Part part) {
    return dag->nodes[part].op == V_LOAD ? dag->nodes[part].imm : dag->width;
}
