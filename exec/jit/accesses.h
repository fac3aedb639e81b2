// Loads and stores. Those at small offsets from one address share a check, which comes before the first of them.
#pragma once

#include "exec/jit/builder.h"

typedef struct GuestAccess {
    Ref address;
    unsigned size;
    bool writes;
    Condition guard;
} GuestAccess;

// Unless an earlier one covers it. Its span is a page at most.
void build_check(TraceBuilder *builder, Check check);

void build_probe(TraceBuilder *builder, GuestAccess access);
Ref build_load(TraceBuilder *builder, GuestAccess access);
void build_store(TraceBuilder *builder, GuestAccess access, Ref value);
