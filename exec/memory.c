#include "exec/memory.h"

#include "exec/memory_changes.h"
#include "exec/memory_sharing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ADDRESS_SPACE (1ULL << 32)
#define RESERVED_BYTES (FLAT_MEMORY_OFFSET + ADDRESS_SPACE)

enum { PAGE_WORDS = PAGE_BYTES / 4 };

// A page's state, beside its Access bits.
enum {
    PAGE_PERMISSIONS = ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE,
    PAGE_MAPPED = 1 << 3,
    PAGE_ADMITTED = 1 << 4, // it may have entries in the fast map
    PAGE_CODE = 1 << 5,
    PAGE_SHARED = 1 << 6,
};

typedef struct CodePage {
    struct CodePage *next;
    uint32_t page;
    bool translated[PAGE_WORDS];
} CodePage;

// Nearly all of this stays untouched, and so costs nothing.
struct Memory {
    FastMap map;
    CodePage *code[PAGE_COUNT];
    uint8_t pages[PAGE_COUNT];
    bool committed[CHUNK_COUNT], unchanged[CHUNK_COUNT];
    uint8_t *base;
    CodePage *code_pages;
    uint64_t code_epoch;
    bool has_shared;
};

_Static_assert(sizeof(Memory) <= FLAT_MEMORY_OFFSET, "the guest's bytes follow the tables in one reservation");

Memory *memory_create(void) {
    Memory *memory = mmap(NULL, RESERVED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    if (mprotect(memory, sizeof *memory, PROT_READ | PROT_WRITE) != 0) {
        munmap(memory, RESERVED_BYTES);
        return NULL;
    }
    madvise(memory, sizeof *memory, MADV_NOHUGEPAGE); // a huge page for each entry touched would dominate start-up
    memory->base = (uint8_t *)memory + FLAT_MEMORY_OFFSET;
    return memory;
}

static void forget_code(Memory *memory) {
    while (memory->code_pages) {
        CodePage *code = memory->code_pages;
        memory->code_pages = code->next;
        memory->pages[code->page] &= ~PAGE_CODE;
        memory->code[code->page] = NULL;
        free(code);
    }
    memory->code_epoch++;
}

void memory_destroy(Memory *memory) {
    if (!memory) return;
    forget_code(memory);
    munmap(memory, RESERVED_BYTES);
}

static uint32_t end_page(uint32_t address, uint64_t size) {
    uint64_t end = (address + size + PAGE_BYTES - 1) >> PAGE_BITS;
    return end < PAGE_COUNT ? (uint32_t)end : PAGE_COUNT;
}

static void set_page(Memory *memory, uint32_t page, unsigned state) {
    memory->unchanged[page / CHUNK_PAGES] = false;
    if (memory->pages[page] & PAGE_CODE && !(state & ACCESS_EXECUTE)) forget_code(memory);
    if (memory->pages[page] & PAGE_ADMITTED) memory->map.read[page] = memory->map.write[page] = 0;
    if (memory->pages[page] != state) memory->pages[page] = (uint8_t)((memory->pages[page] & PAGE_CODE) | state);
}

static uint8_t *host_page(const Memory *memory, uint32_t page) { return memory->base + ((size_t)page << PAGE_BITS); }

static bool make_private(Memory *memory, uint32_t first, uint32_t end) {
    return mmap(host_page(memory, first), (size_t)(end - first) << PAGE_BITS, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void unshare(Memory *memory, uint32_t first, uint32_t end) {
    for (uint32_t page = first, run = first; page <= end; page++) {
        if (page < end && memory->pages[page] & PAGE_SHARED) continue;
        if (run < page) make_private(memory, run, page);
        run = page + 1;
    }
}

void memory_unmap(Memory *memory, uint32_t address, uint64_t size) {
    uint32_t first = address >> PAGE_BITS, end = end_page(address, size);
    bool has_content = false;
    if (memory->has_shared) unshare(memory, first, end);
    for (uint32_t page = first; page < end; page++) {
        has_content |= memory->pages[page] && memory->committed[page / CHUNK_PAGES];
        set_page(memory, page, 0);
    }
    if (has_content) madvise(host_page(memory, first), (size_t)(end - first) << PAGE_BITS, MADV_DONTNEED);
}

void memory_map(Memory *memory, uint32_t address, uint64_t size, unsigned permissions) {
    memory_unmap(memory, address, size);
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        set_page(memory, page, PAGE_MAPPED | permissions);
}

void memory_protect(Memory *memory, uint32_t address, uint64_t size, unsigned permissions) {
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        if (memory->pages[page] & PAGE_MAPPED)
            set_page(memory, page, (memory->pages[page] & PAGE_SHARED) | PAGE_MAPPED | permissions);
}

bool memory_is_mapped(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_MAPPED;
}

unsigned memory_permissions(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_PERMISSIONS;
}

static bool commit(Memory *memory, uint32_t chunk) {
    if (!memory->committed[chunk])
        memory->committed[chunk] =
            !mprotect(memory->base + (size_t)chunk * CHUNK_BYTES, CHUNK_BYTES, PROT_READ | PROT_WRITE);
    return memory->committed[chunk];
}

static bool holds_code(const CodePage *code, uint64_t start, uint64_t end) {
    uint64_t page_start = (uint64_t)code->page << PAGE_BITS;
    uint64_t from = start > page_start ? (start - page_start) / 4 : 0;
    uint64_t to = end < page_start + PAGE_BYTES ? (end - page_start + 3) / 4 : PAGE_WORDS;
    return memchr(code->translated + from, true, to - from);
}

static bool is_backed(const Memory *memory, uint32_t page, bool writing) {
    if ((writing ? memory->map.write : memory->map.read)[page]) return true;
    return !madvise(host_page(memory, page), PAGE_BYTES, writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

static void *span(Memory *memory, uint32_t address, uint64_t size, unsigned required, bool writing) {
    if (size > ADDRESS_SPACE - address) return NULL;
    uint32_t first = address >> PAGE_BITS, end = size ? end_page(address, size) : first;
    for (uint32_t page = first; page < end; page++)
        if ((memory->pages[page] & required) != required) return NULL;
    for (uint32_t page = first; page < end; page++) {
        if (!commit(memory, page / CHUNK_PAGES)) return NULL;
        if (memory->pages[page] & PAGE_SHARED && !is_backed(memory, page, writing)) return NULL;
        if (writing) memory->unchanged[page / CHUNK_PAGES] = false;
        if (writing && memory->pages[page] & PAGE_CODE && holds_code(memory->code[page], address, address + size))
            forget_code(memory);
    }
    return memory->base + address;
}

void *memory_span(Memory *memory, uint32_t address, uint64_t size, Access access) {
    return span(memory, address, size, PAGE_MAPPED | access, access & ACCESS_WRITE);
}

bool memory_peek(Memory *memory, uint32_t address, void *to, size_t size) {
    const void *from = span(memory, address, size, PAGE_MAPPED, false);
    if (from && size) memcpy(to, from, size);
    return from;
}

bool memory_poke(Memory *memory, uint32_t address, const void *from, size_t size) {
    void *to = span(memory, address, size, PAGE_MAPPED, true);
    if (to && size) memcpy(to, from, size);
    return to;
}

bool memory_chunk_changed(const Memory *memory, uint32_t chunk) { return !memory->unchanged[chunk]; }
bool memory_chunk_used(const Memory *memory, uint32_t chunk) { return memory->committed[chunk]; }

void memory_forget_changes(Memory *memory) {
    for (size_t chunk = 0; chunk < CHUNK_COUNT; chunk++)
        if (memory->committed[chunk] && !memory->unchanged[chunk])
            memset(&memory->map.write[chunk * CHUNK_PAGES], 0, CHUNK_PAGES * sizeof(uintptr_t));
    memset(memory->unchanged, true, sizeof memory->unchanged);
}

bool memory_is_shared(const Memory *memory, uint32_t address) {
    return memory->pages[address >> PAGE_BITS] & PAGE_SHARED;
}

void *memory_share(Memory *memory, uint32_t address, uint64_t size) {
    void *area = span(memory, address, size, PAGE_MAPPED, true);
    if (!area) return NULL;
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        set_page(memory, page, (memory->pages[page] & PAGE_PERMISSIONS) | PAGE_MAPPED | PAGE_SHARED);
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
            if (memory->pages[page] & PAGE_SHARED) set_page(memory, page, memory->pages[page] & ~PAGE_ADMITTED);
}

bool memory_mend(Memory *memory, void *host_address) {
    uintptr_t page = ((uintptr_t)host_address - (uintptr_t)memory->base) >> PAGE_BITS;
    return page < PAGE_COUNT && memory->pages[page] & PAGE_SHARED && make_private(memory, page, page + 1);
}

FastMap *memory_fast_map(Memory *memory) { return &memory->map; }

bool memory_is_flat(const Memory *memory) { return memory->base == (const uint8_t *)&memory->map + FLAT_MEMORY_OFFSET; }

void memory_admit(Memory *memory, uint32_t address, Access access) {
    uintptr_t *entries = access == ACCESS_WRITE ? memory->map.write : memory->map.read;
    unsigned watched = access == ACCESS_WRITE ? PAGE_CODE : 0;
    uint32_t first = address / CHUNK_BYTES * CHUNK_PAGES;
    if (entries[address >> PAGE_BITS] || memory->pages[address >> PAGE_BITS] & watched) return;
    // The last page stays out, so that no fast access can wrap around.
    for (uint32_t page = first; page < first + CHUNK_PAGES && page < PAGE_COUNT - 1; page++) {
        if ((memory->pages[page] & (access | watched)) != access) continue;
        if (memory->pages[page] & PAGE_SHARED && page != address >> PAGE_BITS) continue;
        memory->pages[page] |= PAGE_ADMITTED;
        entries[page] = (uintptr_t)memory->base;
    }
}

bool memory_mark_code(Memory *memory, uint32_t address, uint32_t size) {
    for (uint32_t offset = 0; offset < size; offset += 4) {
        uint32_t page = (address + offset) >> PAGE_BITS;
        if (!(memory->pages[page] & PAGE_CODE)) {
            CodePage *code = malloc(sizeof *code);
            if (!code) return false;
            *code = (CodePage){.next = memory->code_pages, .page = page};
            memory->code_pages = memory->code[page] = code;
            if (memory->pages[page] & PAGE_ADMITTED) memory->map.write[page] = 0;
            memory->pages[page] |= PAGE_CODE;
        }
        memory->code[page]->translated[(address + offset) % PAGE_BYTES / 4] = true;
    }
    return true;
}

uint64_t memory_code_epoch(const Memory *memory) { return memory->code_epoch; }
