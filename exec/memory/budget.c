#include "exec/memory/budget.h"

#include "exec/memory/private.h"

#include <errno.h>
#include <string.h>

void memory_set_budget(Memory *memory, uint64_t bytes) { memory->budget_left = bytes; }
uint64_t memory_budget_left(const Memory *memory) { return memory->budget_left; }

Shortage memory_take_shortage(Memory *memory) {
    Shortage shortage = memory->shortage;
    memory->shortage = SHORTAGE_NONE;
    return shortage;
}

static bool fall_short(Memory *memory, Shortage shortage) {
    memory->shortage = shortage;
    errno = ENOMEM;
    return false;
}

bool memory_commit(Memory *memory, uint32_t chunk) {
    if (memory->counted[chunk]) return true;
    if (memory->budget_left < CHUNK_BYTES) return fall_short(memory, SHORTAGE_OF_BUDGET);
    if (!memory->committed[chunk]) {
        uint8_t *bytes = host_page(memory, chunk * CHUNK_PAGES);
        if (mprotect(bytes, CHUNK_BYTES, PROT_READ | PROT_WRITE) != 0) return fall_short(memory, SHORTAGE_OF_HOST);
        if (memory->fill) memset(bytes, memory->fill, CHUNK_BYTES);
    }
    memory->budget_left -= CHUNK_BYTES;
    return memory->counted[chunk] = memory->committed[chunk] = true;
}

void memory_refund(Memory *memory, uint32_t first, uint32_t end) {
    static const uint8_t unmapped[CHUNK_PAGES];
    for (uint32_t chunk = first / CHUNK_PAGES; chunk * CHUNK_PAGES < end; chunk++) {
        if (!memory->counted[chunk] || memcmp(&memory->pages[(size_t)chunk * CHUNK_PAGES], unmapped, CHUNK_PAGES) != 0)
            continue;
        memory->counted[chunk] = false;
        memory->budget_left += CHUNK_BYTES;
    }
}
