#include "exec/memory/sharing.h"

#include "exec/memory/memory.h"
#include "exec/memory/private.h"

void *memory_share(Memory *memory, uint32_t address, uint64_t size) {
    void *area = memory_span_mapped(memory, address, size, true);
    if (!area) return NULL;
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        memory_set_page(memory, page, (memory->pages[page] & PAGE_PERMISSIONS) | PAGE_MAPPED | PAGE_SHARED);
    memory->has_shared = true;
    return area;
}

bool memory_share_again(Memory *memory, uint32_t address, uint64_t size, uint32_t source) {
    void *area = memory_share(memory, address, size);
    return area && mremap(memory->base + source, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, area) != MAP_FAILED;
}

void memory_recheck_shared(Memory *memory) {
    for (uint32_t chunk = 0; memory->has_shared && chunk < CHUNK_COUNT; chunk++)
        for (uint32_t page = chunk * CHUNK_PAGES; memory->committed[chunk] && page < (chunk + 1) * CHUNK_PAGES; page++)
            if (memory->pages[page] & PAGE_SHARED) memory_set_page(memory, page, memory->pages[page] & ~PAGE_ADMITTED);
}

bool memory_mend(Memory *memory, void *host_address) {
    uintptr_t page = ((uintptr_t)host_address - (uintptr_t)memory->base) >> PAGE_BITS;
    return page < PAGE_COUNT && memory->pages[page] & PAGE_SHARED && make_private(memory, page, page + 1);
}

bool memory_has_shared_pages(const Memory *memory) { return memory->has_shared; }
