#include "exec/memory/changes.h"

#include "exec/memory/private.h"
#include "exec/memory/soft_tlb.h"

#include <string.h>

bool memory_chunk_changed(const Memory *memory, uint32_t chunk) { return !memory->unchanged[chunk]; }
bool memory_chunk_repeats(const Memory *memory, uint32_t chunk) {
    const uint8_t *pages = &memory->pages[(size_t)chunk * CHUNK_PAGES];
    return chunk && !memory->counted[chunk] && !memory->counted[chunk - 1] &&
           !memcmp(pages, pages - CHUNK_PAGES, CHUNK_PAGES);
}

bool memory_chunk_used(const Memory *memory, uint32_t chunk) { return memory->counted[chunk]; }

void memory_forget_changes(Memory *memory) {
    memory_revoke(memory, 0, ADDRESS_SPACE, ACCESS_WRITE);
    memset(memory->unchanged, true, sizeof memory->unchanged);
}

bool memory_is_shared(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_SHARED;
}
