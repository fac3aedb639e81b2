#include "sim/core/page_store.h"

#include "exec/memory/changes.h"

#include <stdlib.h>
#include <string.h>

enum { MAPPED = 0x80 }; // beside a page's permissions

typedef struct Page {
    size_t references;
    uint8_t bytes[PAGE_BYTES];
} Page;

typedef struct Chunk {
    size_t references;
    uint8_t states[CHUNK_PAGES];
    Page *pages[CHUNK_PAGES]; // NULL where blank
} Chunk;

struct MemoryCopy {
    size_t references;
    PageStore *store;
    Chunk *chunks[CHUNK_COUNT]; // NULL where nothing is mapped
};

struct PageStore {
    Memory *memory;     // or NULL once it is closed
    MemoryCopy *latest; // what the memory holds, but for its changed chunks
    size_t bytes;
    uint8_t blank[PAGE_BYTES];
};

static const Chunk unmapped;

// Each kind of part starts with its count of references.
static void *allocate(PageStore *store, size_t size) {
    size_t *references = calloc(1, size);
    if (!references) return NULL;
    store->bytes += size;
    *references = 1;
    return references;
}

static void *retain(void *part) {
    if (part) ++*(size_t *)part;
    return part;
}

static void deallocate(PageStore *store, void *part, size_t size) {
    store->bytes -= size;
    free(part);
}

static void release_pages(PageStore *store, const Chunk *chunk) {
    for (unsigned i = 0; i < CHUNK_PAGES; i++)
        if (chunk->pages[i] && !--chunk->pages[i]->references) deallocate(store, chunk->pages[i], sizeof(Page));
}

void page_store_release(MemoryCopy *copy) {
    if (!copy || --copy->references) return;
    PageStore *store = copy->store;
    for (Chunk **chunk = copy->chunks; chunk < copy->chunks + CHUNK_COUNT; chunk++) {
        if (!*chunk || --(*chunk)->references) continue;
        release_pages(store, *chunk);
        deallocate(store, *chunk, sizeof **chunk);
    }
    deallocate(store, copy, sizeof *copy);
    if (!store->memory && !store->bytes) free(store);
}

PageStore *page_store_open(Memory *memory, uint8_t blank) {
    PageStore *store = calloc(1, sizeof *store);
    if (store) store->latest = allocate(store, sizeof(MemoryCopy));
    if (!store || !store->latest) {
        free(store);
        return NULL;
    }
    store->memory = memory;
    store->latest->store = store;
    memset(store->blank, blank, PAGE_BYTES);
    return store;
}

void page_store_close(PageStore *store) {
    if (!store) return;
    store->memory = NULL;
    page_store_release(store->latest);
}

size_t page_store_bytes(const PageStore *store) { return store->bytes; }

bool page_store_holds(const PageStore *store, const MemoryCopy *copy) { return copy->store == store; }

static void make_latest(MemoryCopy *copy) {
    PageStore *store = copy->store;
    MemoryCopy *previous = store->latest;
    store->latest = retain(copy);
    page_store_release(previous);
    memory_forget_changes(store->memory);
}

static uint8_t state_of(const Memory *memory, uint32_t address) {
    return memory_is_mapped(memory, address) ? MAPPED | memory_permissions(memory, address) : 0;
}

static bool save_page(PageStore *store, uint32_t address, Page *old, Page **saved) {
    const uint8_t *bytes = memory_span(store->memory, address, PAGE_BYTES, ACCESS_NONE);
    if (!memcmp(bytes, old ? old->bytes : store->blank, PAGE_BYTES)) {
        *saved = retain(old);
        return true;
    }
    *saved = allocate(store, sizeof(Page));
    if (*saved) memcpy((*saved)->bytes, bytes, PAGE_BYTES);
    return *saved;
}

static bool read_chunk(PageStore *store, uint32_t index, Chunk *chunk, Failure *failure) {
    const Chunk *old = store->latest->chunks[index] ?: &unmapped;
    bool used = memory_chunk_used(store->memory, index);
    for (uint32_t i = 0, address = index * CHUNK_BYTES; i < CHUNK_PAGES; i++, address += PAGE_BYTES) {
        chunk->states[i] = state_of(store->memory, address);
        if (!used || !chunk->states[i]) continue;
        if (memory_is_shared(store->memory, address))
            return fail(failure, FAILURE_SIMULATOR, "the memory at 0x%08x is shared with a file or another process",
                        address);
        if (!save_page(store, address, old->pages[i], &chunk->pages[i]))
            return fail(failure, FAILURE_SIMULATOR, "out of memory");
    }
    return true;
}

static bool chunks_match(const Chunk *a, const Chunk *b) {
    return !memcmp(a->states, b->states, sizeof a->states) &&
           !memcmp((const void *)a->pages, (const void *)b->pages, sizeof a->pages);
}

static bool save_chunk(MemoryCopy *copy, uint32_t index, Failure *failure) {
    PageStore *store = copy->store;
    Chunk found = {.references = 1}, *neighbour = index ? copy->chunks[index - 1] : NULL;
    bool saved = read_chunk(store, index, &found, failure);
    if (saved && chunks_match(&found, neighbour ?: &unmapped)) {
        copy->chunks[index] = retain(neighbour);
    } else if (saved && (copy->chunks[index] = allocate(store, sizeof found))) {
        *copy->chunks[index] = found;
        return true;
    } else if (saved) {
        saved = fail(failure, FAILURE_SIMULATOR, "out of memory");
    }
    release_pages(store, &found);
    return saved;
}

MemoryCopy *page_store_save(PageStore *store, Failure *failure) {
    MemoryCopy *copy = allocate(store, sizeof *copy);
    if (!copy) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    copy->store = store;
    for (uint32_t index = 0; index < CHUNK_COUNT; index++) {
        if (!memory_chunk_changed(store->memory, index)) {
            copy->chunks[index] = retain(store->latest->chunks[index]);
        } else if (index && memory_chunk_repeats(store->memory, index)) {
            copy->chunks[index] = retain(copy->chunks[index - 1]);
        } else if (!save_chunk(copy, index, failure)) {
            page_store_release(copy);
            return NULL;
        }
    }
    make_latest(copy);
    return copy;
}

// Only the bytes that differ are written, so that code beside data stays translated.
static bool restore_bytes(Memory *memory, uint32_t address, const uint8_t *wanted) {
    const uint8_t *held = memory_span(memory, address, PAGE_BYTES, ACCESS_NONE);
    if (!held || !memcmp(held, wanted, PAGE_BYTES)) return held;
    unsigned first = 0, end = PAGE_BYTES;
    while (held[first] == wanted[first]) first++;
    while (held[end - 1] == wanted[end - 1]) end--;
    return memory_poke(memory, address + first, wanted + first, end - first);
}

static bool restore_chunk(PageStore *store, uint32_t index, const Chunk *chunk) {
    Memory *memory = store->memory;
    for (uint32_t i = 0, address = index * CHUNK_BYTES; i < CHUNK_PAGES; i++, address += PAGE_BYTES) {
        unsigned state = chunk->states[i];
        if (memory_is_shared(memory, address) || (!state && memory_is_mapped(memory, address)))
            memory_unmap(memory, address, PAGE_BYTES);
        if (!state) continue;
        if (state != state_of(memory, address))
            (memory_is_mapped(memory, address) ? memory_protect : memory_map)(memory, address, PAGE_BYTES,
                                                                              state & ~MAPPED);
        if (!chunk->pages[i] && !memory_chunk_used(memory, index)) continue;
        if (!restore_bytes(memory, address, chunk->pages[i] ? chunk->pages[i]->bytes : store->blank)) return false;
    }
    return true;
}

bool page_store_restore(MemoryCopy *copy) {
    PageStore *store = copy->store;
    for (uint32_t index = 0; index < CHUNK_COUNT; index++) {
        if (copy->chunks[index] == store->latest->chunks[index] && !memory_chunk_changed(store->memory, index))
            continue;
        if (!restore_chunk(store, index, copy->chunks[index] ?: &unmapped)) return false;
    }
    make_latest(copy);
    return true;
}
