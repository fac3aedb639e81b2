#include "exec/memory/memory.h"

#include "exec/memory/budget.h"
#include "exec/memory/bus.h"
#include "exec/memory/changes.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/sharing.h"
#include "exec/memory/views.h"

#include <errno.h>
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
    PAGE_ADMITTED = 1 << 4, // it may have entries in the soft TLB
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
    SoftTlb map;
    CodePage *code[PAGE_COUNT];
    uint8_t pages[PAGE_COUNT];
    bool committed[CHUNK_COUNT], unchanged[CHUNK_COUNT];
    bool counted[CHUNK_COUNT];
    uint64_t budget_left;
    Shortage shortage;
    uint8_t *base;
    CodePage *code_pages;
    uint64_t code_epoch;
    const Bus *bus;
    bool has_shared;
    const DebugFilter *filter;
    uint8_t fill;

    // These go by virtual address.
    uint8_t admitted[CHUNK_COUNT];   // Access bits: in which maps the chunk may have entries
    uint8_t code_stamps[PAGE_COUNT]; // the code_stamp of the last epoch in which the page was translated
    unsigned view;
    bool has_aliases; // some entry has not been that of the page with the same number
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
    memory->budget_left = ADDRESS_SPACE;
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

static void revoke_pages(Memory *memory, uint32_t first, uint32_t end, unsigned accesses) {
    for (uint32_t page = first, next; page < end; page = next) {
        uint32_t chunk = page / CHUNK_PAGES, held = memory->admitted[chunk] & accesses;
        next = (chunk + 1) * CHUNK_PAGES < end ? (chunk + 1) * CHUNK_PAGES : end;
        if (held & ACCESS_READ) memset(&memory->map.read[page], 0, (next - page) * sizeof(uintptr_t));
        if (held & ACCESS_WRITE) memset(&memory->map.write[page], 0, (next - page) * sizeof(uintptr_t));
        if (held && next - page == CHUNK_PAGES) memory->admitted[chunk] &= ~held;
    }
}

void memory_revoke(Memory *memory, uint32_t address, uint64_t size, unsigned accesses) {
    revoke_pages(memory, address >> PAGE_BITS, end_page(address, size), accesses);
}

// Takes a physical page out of the soft TLB. Its aliases are not recorded, so if it may have any, everything goes.
static void expel(Memory *memory, uint32_t page, unsigned accesses) {
    if (!(memory->pages[page] & PAGE_ADMITTED)) return;
    revoke_pages(memory, memory->has_aliases ? 0 : page, memory->has_aliases ? PAGE_COUNT : page + 1, accesses);
}

static void set_page(Memory *memory, uint32_t page, unsigned state) {
    memory->unchanged[page / CHUNK_PAGES] = false;
    if (memory->pages[page] & PAGE_CODE && !(state & ACCESS_EXECUTE)) forget_code(memory);
    expel(memory, page, ACCESS_READ | ACCESS_WRITE);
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
        if (run < page && !make_private(memory, run, page)) memory->shortage = SHORTAGE_OF_HOST;
        run = page + 1;
    }
}

static void refund_empty_chunks(Memory *memory, uint32_t first, uint32_t end) {
    static const uint8_t unmapped[CHUNK_PAGES];
    for (uint32_t chunk = first / CHUNK_PAGES; chunk * CHUNK_PAGES < end; chunk++) {
        if (!memory->counted[chunk] || memcmp(&memory->pages[(size_t)chunk * CHUNK_PAGES], unmapped, CHUNK_PAGES) != 0)
            continue;
        memory->counted[chunk] = false;
        memory->budget_left += CHUNK_BYTES;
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
    refund_empty_chunks(memory, first, end);
}

void memory_map(Memory *memory, uint32_t address, uint64_t size, unsigned permissions) {
    memory_unmap(memory, address, size);
    for (uint32_t page = address >> PAGE_BITS, end = end_page(address, size); page < end; page++)
        set_page(memory, page, PAGE_MAPPED | permissions);
}

void memory_map_all(Memory *memory, uint8_t fill) {
    memset(memory->pages, PAGE_MAPPED | PAGE_PERMISSIONS, sizeof memory->pages);
    memory->fill = fill;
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

static bool commit(Memory *memory, uint32_t chunk) {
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
bool memory_chunk_repeats(const Memory *memory, uint32_t chunk) {
    const uint8_t *pages = &memory->pages[(size_t)chunk * CHUNK_PAGES];
    return chunk && !memory->counted[chunk] && !memory->counted[chunk - 1] &&
           !memcmp(pages, pages - CHUNK_PAGES, CHUNK_PAGES);
}

bool memory_chunk_used(const Memory *memory, uint32_t chunk) { return memory->counted[chunk]; }

void memory_forget_changes(Memory *memory) {
    revoke_pages(memory, 0, PAGE_COUNT, ACCESS_WRITE);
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

void memory_attach_bus(Memory *memory, const Bus *bus) { memory->bus = bus; }
const Bus *memory_bus(const Memory *memory) { return memory->bus; }

SoftTlb *memory_soft_tlb(Memory *memory) { return &memory->map; }

bool memory_is_flat(const Memory *memory) { return !memory->has_aliases; }

void memory_set_debug_filter(Memory *memory, const DebugFilter *filter) {
    memory->filter = filter;
    revoke_pages(memory, 0, PAGE_COUNT, ACCESS_READ | ACCESS_WRITE);
    forget_code(memory);
}

const DebugFilter *memory_debug_filter(const Memory *memory) { return memory->filter; }

static bool is_filtered(const Memory *memory, uint32_t page, Access access) {
    return memory->filter && memory->filter->bars_page(memory->filter->context, page, access);
}

void memory_admit(Memory *memory, uint32_t address, uint32_t physical, uint32_t page_bytes, Access access) {
    uintptr_t *entries = access == ACCESS_WRITE ? memory->map.write : memory->map.read;
    unsigned watched = access == ACCESS_WRITE ? PAGE_CODE : 0;
    if (entries[address >> PAGE_BITS] || memory->pages[physical >> PAGE_BITS] & watched) return;
    if (is_filtered(memory, address >> PAGE_BITS, access)) return;
    if (physical != address && !memory->has_aliases) {
        memory->has_aliases = true;
        forget_code(memory);
    }
    uint32_t count = page_bytes < CHUNK_BYTES ? page_bytes >> PAGE_BITS : CHUNK_PAGES;
    uint32_t first = address >> PAGE_BITS & -count, target = physical >> PAGE_BITS & -count;
    // The last page stays out, so that no fast access can wrap around.
    for (uint32_t page = first; page < first + count && page < PAGE_COUNT - 1; page++, target++) {
        if ((memory->pages[target] & (access | watched)) != access || is_filtered(memory, page, access)) continue;
        if (memory->pages[target] & PAGE_SHARED && page != address >> PAGE_BITS) continue;
        memory->pages[target] |= PAGE_ADMITTED;
        entries[page] = (uintptr_t)memory->base + physical - address;
    }
    memory->admitted[first / CHUNK_PAGES] |= access;
}

unsigned memory_exchange_view(Memory *memory, unsigned view) {
    unsigned previous = memory->view;
    memory->view = view;
    return previous;
}

bool memory_mark_code(Memory *memory, uint32_t address, uint32_t size) {
    for (uint32_t offset = 0; offset < size; offset += 4) {
        uint32_t page = (address + offset) >> PAGE_BITS;
        if (!(memory->pages[page] & PAGE_CODE)) {
            CodePage *code = malloc(sizeof *code);
            if (!code) return false;
            *code = (CodePage){.next = memory->code_pages, .page = page};
            memory->code_pages = memory->code[page] = code;
            expel(memory, page, ACCESS_WRITE);
            memory->pages[page] |= PAGE_CODE;
        }
        memory->code[page]->translated[(address + offset) % PAGE_BYTES / 4] = true;
    }
    return true;
}

uint64_t memory_code_epoch(const Memory *memory) { return memory->code_epoch; }

// Never 0. When a stamp comes round again, the worst it can do is to end an epoch early.
static uint8_t code_stamp(const Memory *memory) { return memory->code_epoch % UINT8_MAX + 1; }

void memory_mark_virtual_code(Memory *memory, uint32_t address) {
    memory->code_stamps[address >> PAGE_BITS] = code_stamp(memory);
}

void memory_forget_virtual_code(Memory *memory, uint32_t address, uint64_t size) {
    if (memchr(&memory->code_stamps[address >> PAGE_BITS], code_stamp(memory), size >> PAGE_BITS)) forget_code(memory);
}
