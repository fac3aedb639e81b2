// Makes the nodes of vector operations, folding what it can. Whatever only moves bytes is gathered into one shuffle,
// and becomes a node only when something needs it. So permutes that undo each other come to nothing.
#pragma once

#include "exec/jit/vector/dag.h"
#include "exec/jit/vector/template.h"

typedef struct Value {
    Part part;
    const Source *pending; // if it is no node yet
} Value;

typedef struct Values {
    Dag dag;
    unsigned pending_count; // set it to 0 when no Value is held any more
    Source pending[(MAX_PIECES * VECTOR_MAX_STEPS + 64) * MAX_PART_BYTES];
} Values;

static inline Value value_of(Part part) { return (Value){part, NULL}; }

Part settle(Values *values, Value value);

// Room for the sources of a pending value.
Source *new_sources(Values *values);
Source source_of(const Dag *dag, Value value, unsigned byte);

// Bytes of high:low by their indices, of which one with ZERO_BYTE gives 0.
Value permute(Values *values, Value low, Value high, const uint8_t *indices);

// For an operation that templates have. Operands that it lacks are ignored.
Value operate(Values *values, VectorOp op, Value a, Value b, Value c);
