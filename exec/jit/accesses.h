// Loads and stores. Those at small offsets from one address share a check, which comes before the first of them.
#pragma once

#include "exec/jit/builder.h"

typedef struct GuestAccess {
    Ref address;
    unsigned size;
    bool writes;
    Condition guard;
} GuestAccess;

typedef struct Address {
    Ref base;
    int32_t offset;
} Address;

// Unless an earlier one covers it. Its span is a page at most.
void build_check(TraceBuilder *builder, Check check);

Address build_probe(TraceBuilder *builder, GuestAccess access); // gives where it may be made
Ref build_load(TraceBuilder *builder, GuestAccess access);
void build_store(TraceBuilder *builder, GuestAccess access, Ref value);
