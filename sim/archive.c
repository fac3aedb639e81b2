#include "sim/archive.h"

#include "exec/memory_changes.h"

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
    Archive *archive;
    Chunk *chunks[CHUNK_COUNT]; // NULL where nothing is mapped
};

struct Archive {
    Memory *memory;     // or NULL once it is closed
    MemoryCopy *latest; // what the memory holds, but for its changed chunks
    size_t bytes;
    uint8_t blank[PAGE_BYTES];
};

static const Chunk unmapped;

// Each kind of part starts with its count of references.
static void *allocate(Archive *archive, size_t size) {
    size_t *references = calloc(1, size);
    if (!references) return NULL;
    archive->bytes += size;
    *references = 1;
    return references;
}

static void *share(void *part) {
    if (part) ++*(size_t *)part;
    return part;
}

static void discard(Archive *archive, void *part, size_t size) {
    archive->bytes -= size;
    free(part);
}

static void release_pages(Archive *archive, const Chunk *chunk) {
    for (unsigned i = 0; i < CHUNK_PAGES; i++)
        if (chunk->pages[i] && !--chunk->pages[i]->references) discard(archive, chunk->pages[i], sizeof(Page));
}

void archive_release(MemoryCopy *copy) {
    if (!copy || --copy->references) return;
    Archive *archive = copy->archive;
    for (Chunk **chunk = copy->chunks; chunk < copy->chunks + CHUNK_COUNT; chunk++) {
        if (!*chunk || --(*chunk)->references) continue;
        release_pages(archive, *chunk);
        discard(archive, *chunk, sizeof **chunk);
    }
    discard(archive, copy, sizeof *copy);
    if (!archive->memory && !archive->bytes) free(archive);
}

Archive *archive_open(Memory *memory, uint8_t blank) {
    Archive *archive = calloc(1, sizeof *archive);
    if (archive) archive->latest = allocate(archive, sizeof(MemoryCopy));
    if (!archive || !archive->latest) {
        free(archive);
        return NULL;
    }
    archive->memory = memory;
    archive->latest->archive = archive;
    memset(archive->blank, blank, PAGE_BYTES);
    return archive;
}

void archive_close(Archive *archive) {
    if (!archive) return;
    archive->memory = NULL;
    archive_release(archive->latest);
}

size_t archive_bytes(const Archive *archive) { return archive->bytes; }

bool archive_holds(const Archive *archive, const MemoryCopy *copy) { return copy->archive == archive; }

static void adopt(MemoryCopy *copy) {
    Archive *archive = copy->archive;
    MemoryCopy *previous = archive->latest;
    archive->latest = share(copy);
    archive_release(previous);
    memory_forget_changes(archive->memory);
}

static uint8_t state_of(const Memory *memory, uint32_t address) {
    return memory_is_mapped(memory, address) ? MAPPED | memory_permissions(memory, address) : 0;
}

static bool save_page(Archive *archive, uint32_t address, Page *old, Page **saved) {
    const uint8_t *bytes = memory_span(archive->memory, address, PAGE_BYTES, ACCESS_NONE);
    if (!memcmp(bytes, old ? old->bytes : archive->blank, PAGE_BYTES)) {
        *saved = share(old);
        return true;
    }
    *saved = allocate(archive, sizeof(Page));
    if (*saved) memcpy((*saved)->bytes, bytes, PAGE_BYTES);
    return *saved;
}

static bool read_chunk(Archive *archive, uint32_t index, Chunk *chunk, Failure *failure) {
    const Chunk *old = archive->latest->chunks[index] ?: &unmapped;
    bool used = memory_chunk_used(archive->memory, index);
    for (uint32_t i = 0, address = index * CHUNK_BYTES; i < CHUNK_PAGES; i++, address += PAGE_BYTES) {
        chunk->states[i] = state_of(archive->memory, address);
        if (!used || !chunk->states[i]) continue;
        if (memory_is_shared(archive->memory, address))
            return fail(failure, FAILURE_SIMULATOR, "the memory at 0x%08x is shared with a file or another process",
                        address);
        if (!save_page(archive, address, old->pages[i], &chunk->pages[i]))
            return fail(failure, FAILURE_SIMULATOR, "out of memory");
    }
    return true;
}

static bool chunks_match(const Chunk *a, const Chunk *b) {
    return !memcmp(a->states, b->states, sizeof a->states) &&
           !memcmp((const void *)a->pages, (const void *)b->pages, sizeof a->pages);
}

static bool save_chunk(MemoryCopy *copy, uint32_t index, Failure *failure) {
    Archive *archive = copy->archive;
    Chunk found = {.references = 1}, *neighbour = index ? copy->chunks[index - 1] : NULL;
    bool saved = read_chunk(archive, index, &found, failure);
    if (saved && chunks_match(&found, neighbour ?: &unmapped)) {
        copy->chunks[index] = share(neighbour);
    } else if (saved && (copy->chunks[index] = allocate(archive, sizeof found))) {
        *copy->chunks[index] = found;
        return true;
    } else if (saved) {
        saved = fail(failure, FAILURE_SIMULATOR, "out of memory");
    }
    release_pages(archive, &found);
    return saved;
}

MemoryCopy *archive_save(Archive *archive, Failure *failure) {
    MemoryCopy *copy = allocate(archive, sizeof *copy);
    if (!copy) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    copy->archive = archive;
    for (uint32_t index = 0; index < CHUNK_COUNT; index++) {
        if (!memory_chunk_changed(archive->memory, index)) {
            copy->chunks[index] = share(archive->latest->chunks[index]);
        } else if (index && memory_chunk_repeats(archive->memory, index)) {
            copy->chunks[index] = share(copy->chunks[index - 1]);
        } else if (!save_chunk(copy, index, failure)) {
            archive_release(copy);
            return NULL;
        }
    }
    adopt(copy);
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

static bool restore_chunk(Archive *archive, uint32_t index, const Chunk *chunk) {
    Memory *memory = archive->memory;
    for (uint32_t i = 0, address = index * CHUNK_BYTES; i < CHUNK_PAGES; i++, address += PAGE_BYTES) {
        unsigned state = chunk->states[i];
        if (memory_is_shared(memory, address) || (!state && memory_is_mapped(memory, address)))
            memory_unmap(memory, address, PAGE_BYTES);
        if (!state) continue;
        if (state != state_of(memory, address))
            (memory_is_mapped(memory, address) ? memory_protect : memory_map)(memory, address, PAGE_BYTES,
                                                                              state & ~MAPPED);
        if (!chunk->pages[i] && !memory_chunk_used(memory, index)) continue;
        if (!restore_bytes(memory, address, chunk->pages[i] ? chunk->pages[i]->bytes : archive->blank)) return false;
    }
    return true;
}

bool archive_restore(MemoryCopy *copy) {
    Archive *archive = copy->archive;
    for (uint32_t index = 0; index < CHUNK_COUNT; index++) {
        if (copy->chunks[index] == archive->latest->chunks[index] && !memory_chunk_changed(archive->memory, index))
            continue;
        if (!restore_chunk(archive, index, copy->chunks[index] ?: &unmapped)) return false;
    }
    adopt(copy);
    return true;
}
