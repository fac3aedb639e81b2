#include "exec/cpu/tlb.h"

enum { LARGEST_SIZE_CODE = 9 };

static uint32_t field(uint64_t entry, unsigned low, unsigned width) { return entry >> low & ((1U << width) - 1); }

Mapping tlb_decode(uint64_t entry) {
    // The lowest set bit of the physical page descriptor gives the size, in powers of four.
    uint32_t descriptor = field(entry, 0, 24), size_code = descriptor ? __builtin_ctz(descriptor) : 0;
    uint64_t offset_mask = ((uint64_t)PAGE_BYTES << 2 * (size_code <= LARGEST_SIZE_CODE ? size_code : 0)) - 1;
    uint32_t address = field(entry, 32, 20) << PAGE_BITS;
    return (Mapping){
        .physical = ((uint64_t)field(entry, 61, 1) << 35 | (uint64_t)(descriptor >> 1) << PAGE_BITS) & ~offset_mask,
        .first = address & ~offset_mask,
        .last = address | offset_mask,
        .asid = field(entry, 52, 7),
        .permissions = field(entry, 29, 3), // R, W and X, in the order of Access
        .valid = field(entry, 63, 1),
        .global = field(entry, 62, 1),
        .user = field(entry, 28, 1),
    };
}

static uint32_t find_overlap(const Tlb *tlb, const Mapping *wanted) {
    uint32_t found = TLB_NO_MATCH;
    for (unsigned index = 0; index < tlb->used; index++) {
        const Mapping *other = &tlb->mappings[index];
        if (other->first > wanted->last || other->last < wanted->first) continue;
        if (mapping_serves(other, wanted->global ? other->asid : wanted->asid))
            found = found == TLB_NO_MATCH ? index : TLB_SEVERAL_MATCHES;
    }
    return found;
}

bool tlb_set(Tlb *tlb, unsigned index, uint64_t entry) {
    Mapping mapping = tlb_decode(entry);
    tlb->mappings[index].valid = false;
    bool overlaps = mapping.valid && find_overlap(tlb, &mapping) != TLB_NO_MATCH;
    tlb->has_overlapped |= overlaps;
    tlb->entries[index] = entry;
    tlb->mappings[index] = mapping;
    if (mapping.valid && index >= tlb->used) tlb->used = index + 1;
    return overlaps;
}

uint32_t tlb_find(const Tlb *tlb, uint32_t address, unsigned asid, unsigned start) {
    for (unsigned index = start; index < tlb->used; index++) {
        const Mapping *mapping = &tlb->mappings[index];
        if (address - mapping->first <= mapping->last - mapping->first && mapping_serves(mapping, asid)) return index;
    }
    return TLB_NO_MATCH;
}

uint32_t tlb_find_overlap(const Tlb *tlb, uint64_t entry) {
    Mapping wanted = tlb_decode(entry);
    wanted.global = false;
    return find_overlap(tlb, &wanted);
}
