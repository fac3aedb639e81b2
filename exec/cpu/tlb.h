// The TLB: one table of 64-bit entries for all threads. This is the table alone; exec/memory/mmu.h puts it to use.
#pragma once

#include "exec/memory/memory.h"
#include "decode/cores.h"

enum { ASID_MASK = 0x7f };

// What a search gives in place of an index.
#define TLB_NO_MATCH 0x80000000U
#define TLB_SEVERAL_MATCHES 0xffffffffU

// An entry, taken apart.
typedef struct Mapping {
    uint64_t physical;    // of its first byte; 36 bits wide
    uint32_t first, last; // virtual
    uint8_t asid;
    uint8_t permissions; // Access bits
    bool valid, global, user;
} Mapping;

typedef struct Tlb {
    uint64_t entries[MAX_TLB_ENTRIES];
    Mapping mappings[MAX_TLB_ENTRIES];
    unsigned used;       // no entry from this index on has been valid
    bool has_overlapped; // unless so, a search may stop at its first match
} Tlb;

Mapping tlb_decode(uint64_t entry);

static inline bool mapping_serves(const Mapping *mapping, unsigned asid) {
    return mapping->valid && (mapping->global || mapping->asid == asid);
}

// Gives whether the new entry overlaps another.
bool tlb_set(Tlb *tlb, unsigned index, uint64_t entry);

// The lowest index that maps the address, from `start` on.
uint32_t tlb_find(const Tlb *tlb, uint32_t address, unsigned asid, unsigned start);

// For tlboc: the index of the one entry that serves this one's ASID in its range. Its V and G bits are ignored.
uint32_t tlb_find_overlap(const Tlb *tlb, uint64_t entry);
