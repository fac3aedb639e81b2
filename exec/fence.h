// Keeps chosen packets and pages away from fast code, so that a debugger sees each use of them. Everything else runs
// at full speed.
#pragma once

#include "exec/engine.h"

typedef struct Fence {
    bool (*bars_packet)(void *context, const Packet *packet);
    bool (*bars_page)(void *context, uint32_t page, Access access); // by virtual address
    void *context;
} Fence;

// Drops all translated code and empties the fast map. It must be called again whenever the answers change.
void memory_set_fence(Memory *memory, const Fence *fence); // or NULL
const Fence *memory_fence(const Memory *memory);
