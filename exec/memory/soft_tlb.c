#include "exec/memory/soft_tlb.h"

#include "exec/memory/private.h"
#include "exec/memory/reservations.h"
#include "exec/memory/watcher.h"

SoftTlb *memory_soft_tlb(Memory *memory) { return &memory->soft_tlb; }

bool memory_is_flat(const Memory *memory) { return !memory->has_aliases; }

static void update_span(SoftTlb *tlb, uint32_t page) {
    int own = tlb->permits[page].rights, next = tlb->permits[page + 1].rights;
    tlb->spans[page].rights = (int8_t)(own == next ? own : own && next ? PERMIT_READ : PERMIT_NONE);
}

static void update_permit(SoftTlb *tlb, uint32_t page) {
    tlb->permits[page].rights = (int8_t)(!tlb->read[page]   ? PERMIT_NONE
                                         : tlb->write[page] ? PERMIT_READ_WRITE
                                                            : PERMIT_READ);
    update_span(tlb, page);
    if (page) update_span(tlb, page - 1);
}

static void revoke_page(SoftTlb *tlb, uint32_t page, unsigned accesses) {
    if (accesses & ACCESS_READ) tlb->read[page] = 0;
    if (accesses & ACCESS_WRITE) tlb->write[page] = 0;
    if (accesses & ACCESS_WRITE && tlb->code_words[page]) tlb->code_words[page] = NULL; // or it would take memory
    update_permit(tlb, page);
}

static void revoke_pages(Memory *memory, uint32_t first, uint32_t end, unsigned accesses) {
    for (uint32_t page = first, next; page < end; page = next) {
        uint32_t chunk = page / CHUNK_PAGES, held = memory->admitted[chunk] & accesses;
        next = (chunk + 1) * CHUNK_PAGES < end ? (chunk + 1) * CHUNK_PAGES : end;
        if (held && next - page == CHUNK_PAGES) memory->admitted[chunk] &= ~held;
        uint64_t *pages = &memory->admitted_pages[chunk];
        for (uint64_t rest = held ? *pages : 0; rest; rest &= rest - 1) {
            uint32_t found = chunk * CHUNK_PAGES + __builtin_ctzll(rest);
            if (found >= page && found < next) revoke_page(&memory->soft_tlb, found, held);
        }
        if (held && !(memory->admitted[chunk] & (ACCESS_READ | ACCESS_WRITE))) *pages = 0;
    }
}

void memory_revoke(Memory *memory, uint32_t address, uint64_t size, unsigned accesses) {
    revoke_pages(memory, address >> PAGE_BITS, end_page(address, size), accesses);
}

// A page's aliases are not recorded, so if it may have any, everything goes.
void memory_expel(Memory *memory, uint32_t page, unsigned accesses) {
    if (!(memory->pages[page] & PAGE_ADMITTED)) return;
    revoke_pages(memory, memory->has_aliases ? 0 : page, memory->has_aliases ? PAGE_COUNT : page + 1, accesses);
}

static bool is_filtered(const Memory *memory, uint32_t page, Access access) {
    return memory->filter && memory->bars_page(memory->filter, page, access);
}

static void admit_page(Memory *memory, uint32_t page, uint32_t physical_page, Access access) {
    if (access == ACCESS_WRITE && memory_page_is_reserved(memory, physical_page)) return;
    SoftTlb *tlb = &memory->soft_tlb;
    uintptr_t entry = (uintptr_t)host_page(memory, physical_page) - ((uintptr_t)page << PAGE_BITS);
    memory->pages[physical_page] |= PAGE_ADMITTED;
    memory->admitted_pages[page / CHUNK_PAGES] |= 1ULL << page % CHUNK_PAGES;
    if (access == ACCESS_READ)
        tlb->read[page] = entry;
    else if (!(memory->pages[physical_page] & PAGE_CODE))
        tlb->write[page] = entry;
    else if (page == physical_page)
        tlb->code_words[page] = ((CodePage *)hash_table_get(&memory->code_pages, page))->translated;
    update_permit(tlb, page);
}

void memory_admit(Memory *memory, uint32_t address, uint32_t physical, uint32_t page_bytes, Access access) {
    const SoftTlb *tlb = &memory->soft_tlb;
    uint32_t wanted = address >> PAGE_BITS;
    if ((access == ACCESS_WRITE ? tlb->write : tlb->read)[wanted] || is_filtered(memory, wanted, access)) return;
    bool holds_code = access == ACCESS_WRITE && memory->pages[physical >> PAGE_BITS] & PAGE_CODE;
    if (holds_code && (physical != address || tlb->code_words[wanted])) return;
    if (access == ACCESS_WRITE && memory_page_is_reserved(memory, physical >> PAGE_BITS)) return;
    if (memory->watcher && !memory->watcher->admits(memory->watcher->context, address, access)) return;
    memory->has_aliases |= physical != address;
    uint32_t count = page_bytes < CHUNK_BYTES ? page_bytes >> PAGE_BITS : CHUNK_PAGES;
    uint32_t first = wanted & -count, target = physical >> PAGE_BITS & -count;
    // The last page stays out, so that no fast access can wrap around.
    for (uint32_t page = first; page < first + count && page < PAGE_COUNT - 1; page++, target++) {
        if (!(memory->pages[target] & access) || is_filtered(memory, page, access)) continue;
        if (page == wanted || !(memory->pages[target] & PAGE_SHARED)) admit_page(memory, page, target, access);
    }
    memory->admitted[first / CHUNK_PAGES] |= access;
}

bool memory_admit_scratch_page(Memory *memory) {
    SoftTlb *tlb = &memory->soft_tlb;
    if (mprotect(host_page(memory, SCRATCH_PAGE), PAGE_BYTES, PROT_READ | PROT_WRITE) != 0) return false;
    tlb->read[SCRATCH_PAGE] = tlb->write[SCRATCH_PAGE] = (uintptr_t)memory->base;
    tlb->permits[SCRATCH_PAGE].rights = tlb->spans[SCRATCH_PAGE].rights = PERMIT_READ_WRITE;
    return true;
}
