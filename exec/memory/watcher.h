// Tells the checker what happens to memory other than by the guest's loads and stores.
#pragma once

#include "exec/memory/pages.h"

typedef struct MemoryWatcher {
    void (*written)(void *context, uint32_t address, uint64_t size); // by the host
    void (*copied)(void *context, uint32_t to, uint32_t from, uint32_t size);
    void (*unmapped)(void *context, uint32_t address, uint64_t size);
    bool (*admits)(void *context, uint32_t address, Access access); // its chunk to the soft TLB
    void *context;
} MemoryWatcher;

void memory_set_watcher(Memory *memory, const MemoryWatcher *watcher);

// memory_span announces all that it gives out for writing. A caller that may write less takes the span from this, and
// announces what it has written.
void *memory_span_quietly(Memory *memory, uint32_t address, uint64_t size, Access access);
void memory_announce_write(Memory *memory, uint32_t address, uint64_t size);
void memory_announce_copy(Memory *memory, uint32_t to, uint32_t from, uint32_t size);
