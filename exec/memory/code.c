#include "exec/memory/code.h"

#include "exec/memory/private.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>
#include <string.h>

bool memory_mark_code(Memory *memory, uint32_t address, uint32_t physical, uint32_t size) {
    uint32_t page = physical >> PAGE_BITS;
    CodePage **place = (CodePage **)hash_table_place(&memory->code_pages, page);
    if (!place) return false;
    if (!*place) {
        if (!(*place = malloc(sizeof(CodePage)))) return false;
        **place = (CodePage){.virtual_page = address >> PAGE_BITS};
        memory_expel(memory, page, ACCESS_WRITE);
        memory->pages[page] |= PAGE_CODE;
    }
    (*place)->has_aliases |= (*place)->virtual_page != address >> PAGE_BITS;
    memset(&(*place)->translated[physical % PAGE_BYTES / 4], true, size / 4);
    return true;
}

void memory_spoil_all_code(Memory *memory) {
    memory->stale[0].first = 0;
    memory->stale[0].last = UINT32_MAX;
    memory->stale_count = 1;
}

static void note_stale(Memory *memory, uint32_t first, uint32_t last) {
    unsigned i = 0;
    while (i < memory->stale_count && (first > memory->stale[i].last + 1ULL || last + 1ULL < memory->stale[i].first))
        i++;
    if (i == MAX_STALE_RANGES) {
        memory_spoil_all_code(memory);
        return;
    }
    bool is_new = i == memory->stale_count;
    memory->stale_count += is_new;
    if (is_new || first < memory->stale[i].first) memory->stale[i].first = first;
    if (is_new || last > memory->stale[i].last) memory->stale[i].last = last;
}

// From word `from` of the page up to word `end`.
static void spoil_words(Memory *memory, uint32_t page, uint32_t from, uint32_t end) {
    CodePage **place = (CodePage **)hash_table_place(&memory->code_pages, page), *code = *place;
    if (!memchr(code->translated + from, true, end - from)) return;
    uint32_t start = code->virtual_page << PAGE_BITS;
    if (code->has_aliases)
        memory_spoil_all_code(memory);
    else
        note_stale(memory, start + 4 * from, start + 4 * end - 1);
    memset(code->translated + from, false, end - from);
    if (memchr(code->translated, true, sizeof code->translated)) return;
    memory_expel(memory, page, ACCESS_WRITE);
    memory->pages[page] &= ~PAGE_CODE;
    free(code);
    *place = NULL;
}

void memory_spoil_code(Memory *memory, uint32_t physical, uint64_t size) {
    for (uint32_t page = physical >> PAGE_BITS, end = end_page(physical, size); page < end; page++) {
        if (!(memory->pages[page] & PAGE_CODE)) continue;
        uint64_t start = (uint64_t)page << PAGE_BITS, past = physical + size - start;
        spoil_words(memory, page, physical > start ? (physical - start) / 4 : 0,
                    past < PAGE_BYTES ? (past + 3) / 4 : PAGE_BYTES / 4);
    }
}

void memory_mark_virtual_code(Memory *memory, uint32_t address) { memory->has_code[address >> PAGE_BITS] = true; }

void memory_spoil_virtual_code(Memory *memory, uint32_t address, uint64_t size) {
    bool *marks = &memory->has_code[address >> PAGE_BITS];
    if (!memchr(marks, true, size >> PAGE_BITS)) return;
    memset(marks, false, size >> PAGE_BITS);
    note_stale(memory, address, (uint32_t)(address + size - 1));
}

bool memory_take_stale_code(Memory *memory, uint32_t *first, uint32_t *last) {
    if (!memory->stale_count) return false;
    memory->stale_count--;
    *first = memory->stale[memory->stale_count].first;
    *last = memory->stale[memory->stale_count].last;
    return true;
}

void memory_release_code(Memory *memory) {
    FOR_EACH_ENTRY(entry, &memory->code_pages) free(entry->value);
    hash_table_release(&memory->code_pages);
}
