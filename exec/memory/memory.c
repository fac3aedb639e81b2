#include "exec/memory/memory.h"

#include "exec/memory/budget.h"
#include "exec/memory/bus.h"
#include "exec/memory/code.h"
#include "exec/memory/private.h"
#include "exec/memory/soft_tlb.h"
#include "exec/memory/watcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define RESERVED_BYTES (FLAT_MEMORY_OFFSET + (SCRATCH_PAGE + 1ULL) * PAGE_BYTES)

_Static_assert(sizeof(Memory) <= FLAT_MEMORY_OFFSET, "the guest's bytes follow the tables in one reservation");

Memory *memory_create(void) { return memory_create_with_annex(0); }

Memory *memory_create_with_annex(size_t annex_bytes) {
    uint8_t *annex =
        mmap(NULL, annex_bytes + RESERVED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (annex == MAP_FAILED) return NULL;
    Memory *memory = (Memory *)(annex + annex_bytes);
    if (mprotect(memory, sizeof *memory, PROT_READ | PROT_WRITE) != 0) {
        munmap(annex, annex_bytes + RESERVED_BYTES);
        return NULL;
    }
    madvise(memory, sizeof *memory, MADV_NOHUGEPAGE); // a huge page for each entry touched would dominate start-up
    memory->base = (uint8_t *)memory + FLAT_MEMORY_OFFSET;
    memory->annex_bytes = annex_bytes;
    memory->budget_left = ADDRESS_SPACE;
    return memory;
}

void memory_destroy(Memory *memory) {
    if (!memory) return;
    memory_release_code(memory);
    free(memory->reservations);
    bus_release(memory);
    munmap((uint8_t *)memory - memory->annex_bytes, memory->annex_bytes + RESERVED_BYTES);
}

void *memory_take_annex(Memory *memory, size_t bytes) {
    errno = ENOMEM;
    if (bytes > memory->annex_bytes - memory->annex_taken) return NULL;
    uint8_t *taken = (uint8_t *)memory - (memory->annex_taken += bytes);
    madvise(taken, bytes, MADV_NOHUGEPAGE);
    return mprotect(taken, bytes, PROT_READ | PROT_WRITE) == 0 ? taken : NULL;
}

void memory_set_page(Memory *memory, uint32_t page, unsigned state) {
    memory->unchanged[page / CHUNK_PAGES] = false;
    if (memory->pages[page] & PAGE_CODE && !(state & ACCESS_EXECUTE))
        memory_spoil_code(memory, page << PAGE_BITS, PAGE_BYTES);
    memory_expel(memory, page, ACCESS_READ | ACCESS_WRITE);
    if (memory->pages[page] != state) memory->pages[page] = (uint8_t)((memory->pages[page] & PAGE_CODE) | state);
}

static void unshare(Memory *memory, uint32_t first, uint32_t end) {
    for (uint32_t page = first, run = first; page <= end; page++) {
        if (page < end && memory->pages[page] & PAGE_SHARED) continue;
        if (run < page && !make_private(memory, run, page)) memory->shortage = SHORTAGE_OF_HOST;
        run = page + 1;
    }
}

void memory_unmap(Memory *memory, uint32_t address, uint64_t size) {
    uint32_t first = address >> PAGE_BITS, end = end_page(address, size);
    bool has_content = false;
    if (memory->has_shared) unshare(memory, first, end);
    for (uint32_t page = first; page < end; page++) {
        has_content |= memory->pages[page] && memory->committed[page / CHUNK_PAGES];
        memory_set_page(memory, page, 0);
    }
    if (has_content) madvise(host_page(memory, first), (size_t)(end - first) << PAGE_BITS, MADV_DONTNEED);
    memory_refund(memory, first, end);
    if (memory->watcher) memory->watcher->unmapped(memory->watcher->context, address, size);
}

void memory_map(Memory *memory, uint32_t address, uint64_t size, unsigned permissions) {
    memory_unmap(memory, address, size);
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        memory_set_page(memory, page, PAGE_MAPPED | permissions);
}

void memory_protect(Memory *memory, uint32_t address, uint64_t size, unsigned permissions) {
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        if (memory->pages[page] & PAGE_MAPPED)
            memory_set_page(memory, page, (memory->pages[page] & PAGE_SHARED) | PAGE_MAPPED | permissions);
}

bool memory_is_mapped(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_MAPPED;
}

unsigned memory_permissions(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_PERMISSIONS;
}

static bool is_backed(const Memory *memory, uint32_t page, bool writing) {
    if ((writing ? memory->soft_tlb.write : memory->soft_tlb.read)[page]) return true;
    return !madvise(host_page(memory, page), PAGE_BYTES, writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

static void *span(Memory *memory, uint32_t address, uint64_t size, unsigned required, bool writing) {
    if (size > ADDRESS_SPACE - address) return NULL;
    uint32_t first = address >> PAGE_BITS, end = size ? end_page(address, size) : first;
    for (uint32_t page = first; page < end; page++)
        if ((memory->pages[page] & required) != required) return NULL;
    bool holds_code = false;
    for (uint32_t page = first; page < end; page++) {
        if (!memory_commit(memory, page / CHUNK_PAGES)) return NULL;
        if (memory->pages[page] & PAGE_SHARED && !is_backed(memory, page, writing)) return NULL;
        if (writing) memory->unchanged[page / CHUNK_PAGES] = false;
        holds_code |= memory->pages[page] & PAGE_CODE;
    }
    if (writing && holds_code) memory_spoil_code(memory, address, size);
    return memory->base + address;
}

void memory_set_watcher(Memory *memory, const MemoryWatcher *watcher) { memory->watcher = watcher; }

void memory_announce_write(Memory *memory, uint32_t address, uint64_t size) {
    if (memory->watcher && size) memory->watcher->written(memory->watcher->context, address, size);
}

void memory_announce_copy(Memory *memory, uint32_t to, uint32_t from, uint32_t size) {
    if (memory->watcher) memory->watcher->copied(memory->watcher->context, to, from, size);
}

void *memory_span_quietly(Memory *memory, uint32_t address, uint64_t size, Access access) {
    return span(memory, address, size, PAGE_MAPPED | access, access & ACCESS_WRITE);
}

void *memory_span(Memory *memory, uint32_t address, uint64_t size, Access access) {
    void *bytes = memory_span_quietly(memory, address, size, access);
    if (bytes && access & ACCESS_WRITE) memory_announce_write(memory, address, size);
    return bytes;
}

void *memory_span_mapped(Memory *memory, uint32_t address, uint64_t size, bool writing) {
    void *bytes = span(memory, address, size, PAGE_MAPPED, writing);
    if (bytes && writing) memory_announce_write(memory, address, size);
    return bytes;
}

bool memory_peek(Memory *memory, uint32_t address, void *to, size_t size) {
    const void *from = memory_span_mapped(memory, address, size, false);
    if (from && size) memcpy(to, from, size);
    return from;
}

bool memory_poke(Memory *memory, uint32_t address, const void *from, size_t size) {
    void *to = memory_span_mapped(memory, address, size, true);
    if (to && size) memcpy(to, from, size);
    return to;
}
