// What the files of guest memory share.
#pragma once

#include "exec/memory/pages.h"
#include "decode/packet.h"
#include "base/hash_table.h"

#include <sys/mman.h>

// A page's state, beside its Access bits.
enum {
    PAGE_PERMISSIONS = ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE,
    PAGE_MAPPED = 1 << 3,
    PAGE_ADMITTED = 1 << 4, // it may have entries in the soft TLB
    PAGE_CODE = 1 << 5,
    PAGE_SHARED = 1 << 6,
};

typedef struct CodePage {
    uint32_t virtual_page;
    bool has_aliases; // it was translated at another virtual page too
    bool translated[PAGE_BYTES / 4];
} CodePage;

typedef struct Reservation {
    uint32_t address, size;
    uint32_t *holder;
} Reservation;

_Static_assert(CHUNK_PAGES == 64, "a word has a bit for each");

enum { MAX_STALE_RANGES = 8, DECODED_PACKETS = 128 };

// Nearly all of this stays untouched, and so costs nothing.
struct Memory {
    SoftTlb soft_tlb;

    // By physical address.
    uint8_t pages[PAGE_COUNT];
    bool committed[CHUNK_COUNT], unchanged[CHUNK_COUNT];
    bool counted[CHUNK_COUNT];
    HashTable code_pages; // of CodePage
    Reservation *reservations;
    size_t reservation_count, reservation_room;
    uint8_t *base;
    size_t annex_bytes, annex_taken; // below this
    uint64_t budget_left;
    Shortage shortage;
    struct Device *devices;
    const struct MemoryWatcher *watcher;
    bool has_shared;
    uint8_t fill;

    // By virtual address.
    const struct DebugFilter *filter;
    bool (*bars_page)(const struct DebugFilter *filter, uint32_t page, Access access);
    struct {
        uint32_t first, last;
    } stale[MAX_STALE_RANGES];
    unsigned stale_count;
    unsigned view;
    bool has_aliases;                     // some entry has not been that of the page with the same number
    uint8_t admitted[CHUNK_COUNT];        // Access bits: in which tables the chunk may have entries
    uint64_t admitted_pages[CHUNK_COUNT]; // and a bit for each of its pages that may
    bool has_code[PAGE_COUNT];            // it may have been translated through the MMU
    Packet decoded[DECODED_PACKETS];      // lately, and valid; it serves only a fetch that finds the same words
};

static inline uint32_t end_page(uint32_t address, uint64_t size) {
    uint64_t end = (address + size + PAGE_BYTES - 1) >> PAGE_BITS;
    return end < PAGE_COUNT ? (uint32_t)end : PAGE_COUNT;
}

static inline uint8_t *host_page(const Memory *memory, uint32_t page) {
    return memory->base + ((size_t)page << PAGE_BITS);
}

// Puts fresh zeros in the place of whatever the pages shared.
static inline bool make_private(Memory *memory, uint32_t first, uint32_t end) {
    return mmap(host_page(memory, first), (size_t)(end - first) << PAGE_BITS, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}
