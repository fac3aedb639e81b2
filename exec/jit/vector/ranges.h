// The checks that let all of a stretch's accesses go ahead, in any order.
#pragma once

#include "exec/jit/builder.h"

enum { MAX_LATE_LOADS = 16 }; // scalar ones that follow a vector store

// Of one whole vector.
typedef struct VectorAccess {
    uint8_t base;
    bool writes;
    int32_t offset;
} VectorAccess;

typedef struct Ranges {
    TraceBuilder *builder;
    const Stretch *stretch;
    const VectorAccess *accesses;
    unsigned count;
} Ranges;

// Bails out unless they are all allowed.
void check_ranges(const Ranges *ranges);

// Bails out if a store might overlap a scalar load from that node on or, where the stretch is apart, an access off
// another base.
void guess_apart(const Ranges *ranges, Ref first_load);
