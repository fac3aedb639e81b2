// What the compiler needs of a host. exec/jit/x86 has the one back end.
#pragma once

#include "exec/jit/native.h"
#include "exec/jit/unit.h"

typedef struct Backend Backend;

// The code for the top of a block.
typedef struct NativeEntry {
    Block *block;
    const void *checked; // for a jump cache: it leaves unless it was reached for this block's address
    const void *direct;
} NativeEntry;

// A code memory must be open. Adds the ways in and out; NULL if the host is out of memory.
Backend *backend_create(NativeCode *native);
void backend_destroy(Backend *backend);

// Aims the block's links at its entry, or away.
void backend_relink(Backend *backend, const Block *block);

// With a `countdown`, the first trace gives NATIVE_HOT once it has run that many times. Gives the number of entries.
unsigned backend_emit(Backend *backend, JitUnit *unit, const BlockCache *cache, uint32_t countdown,
                      NativeEntry entries[UNIT_MAX_TRACES]);
