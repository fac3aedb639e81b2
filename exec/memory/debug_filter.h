// Keeps chosen packets and pages away from fast code, so that a debugger sees each use of them. Everything else runs
// at full speed.
#pragma once

#include "exec/memory/pages.h"
#include "decode/packet.h"

typedef struct DebugFilter {
    bool (*bars_packet)(void *context, const Packet *packet);
    bool (*bars_page)(void *context, uint32_t page, Access access); // by virtual address
    void *context;
} DebugFilter;

// Drops all translated code and empties the soft TLB. It must be called again whenever the answers change.
void memory_set_debug_filter(Memory *memory, const DebugFilter *filter); // or NULL
const DebugFilter *memory_debug_filter(const Memory *memory);
