#include "exec/memory/mmu.h"

#include "exec/cpu/system.h"
#include "exec/memory/bus.h"
#include "exec/memory/code.h"
#include "exec/memory/soft_tlb.h"
#include "exec/memory/views.h"

#define ENTRY_VALID (1ULL << 63)

enum {
    VIEW_PRIVILEGE_SHIFT = 8,
    VIEW_TRANSLATED = ASID_MASK + 1,
    ALL_ACCESS = ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE,
};

View mmu_view(const Cpu *cpu) {
    if (!cpu->system || !(cpu->system->reg[SREG_SYSCFG] & SYSCFG_MMU)) return 0;
    unsigned asid = system_thread(cpu)->reg[SREG_SSR] >> SSR_ASID_SHIFT & ASID_MASK;
    return cpu->privilege << VIEW_PRIVILEGE_SHIFT | VIEW_TRANSLATED | asid;
}

static unsigned asid_of(View view) { return view & ASID_MASK; }
static Privilege privilege_of(View view) { return (Privilege)(view >> VIEW_PRIVILEGE_SHIFT); }
static uint64_t size_of(const Mapping *mapping) { return mapping->last - mapping->first + 1ULL; }

static unsigned rights(const Mapping *mapping, Privilege privilege) {
    if (privilege == PRIVILEGE_MONITOR) return ALL_ACCESS;
    return privilege == PRIVILEGE_GUEST || mapping->user ? mapping->permissions : ACCESS_NONE;
}

static Translation refusal(Access access, Cause of_load, Cause of_store, Cause of_fetch) {
    return (Translation){.cause = access == ACCESS_EXECUTE ? of_fetch : access == ACCESS_WRITE ? of_store : of_load};
}

Translation mmu_translate(const Cpu *cpu, uint32_t address, Access access) {
    View view = mmu_view(cpu);
    if (!view) return (Translation){.physical = address, .page_bytes = 1 << 20};
    const Tlb *tlb = &cpu->system->tlb;
    uint32_t index = tlb_find(tlb, address, asid_of(view), 0);
    if (index == TLB_NO_MATCH) return refusal(access, CAUSE_LOAD_MISSED, CAUSE_STORE_MISSED, CAUSE_FETCH_MISSED);
    const Mapping *mapping = &tlb->mappings[index];
    if (access & ~rights(mapping, cpu->privilege))
        return cpu->privilege == PRIVILEGE_USER && !mapping->user
                   ? refusal(access, CAUSE_LOAD_NOT_USER, CAUSE_STORE_NOT_USER, CAUSE_FETCH_NOT_USER)
                   : refusal(access, CAUSE_LOAD_DENIED, CAUSE_STORE_DENIED, CAUSE_FETCH_DENIED);
    if (mapping->physical >= ADDRESS_SPACE) return (Translation){.cause = CAUSE_HOST_MEMORY};
    return (Translation){
        .physical = mapping->physical + (address - mapping->first),
        .page_bytes = tlb->has_overlapped ? PAGE_BYTES : size_of(mapping),
        .is_private = !mapping->user,
        .ambiguous = tlb->has_overlapped && tlb_find(tlb, address, asid_of(view), index + 1) != TLB_NO_MATCH,
    };
}

uint32_t mmu_locate(const Cpu *cpu, uint32_t address) {
    Translation found = mmu_translate(cpu, address, ACCESS_NONE);
    return found.cause ? address : found.physical;
}

bool mmu_peek(const Cpu *cpu, uint32_t address, void *to, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        uint32_t at = address + done, room = PAGE_BYTES - at % PAGE_BYTES;
        part = size - done < room ? size - done : room;
        uint32_t physical = mmu_locate(cpu, at);
        const Device *device = bus_device_at(cpu->memory, physical);
        if (device && device->peek)
            device->peek(device, physical - device->address, (char *)to + done, part);
        else if (!memory_peek(cpu->memory, physical, (char *)to + done, part))
            return false;
    }
    return true;
}

static void change_view(Memory *memory, const Tlb *tlb, View from, View to) {
    if (asid_of(from) == asid_of(to) && privilege_of(from) <= privilege_of(to)) return;
    for (const Mapping *mapping = tlb->mappings; mapping < tlb->mappings + tlb->used; mapping++) {
        bool served = mapping_serves(mapping, asid_of(from)), serves = mapping_serves(mapping, asid_of(to));
        unsigned lost = served ? rights(mapping, privilege_of(from)) : ACCESS_NONE;
        if (serves) lost &= ~rights(mapping, privilege_of(to));
        if (serves && !served && tlb->has_overlapped) lost = ALL_ACCESS; // it may make another ambiguous
        if (lost) memory_revoke(memory, mapping->first, size_of(mapping), lost);
    }
}

void mmu_enter(const Cpu *cpu) {
    View to = mmu_view(cpu), from = memory_exchange_view(cpu->memory, to);
    if (from && to)
        change_view(cpu->memory, &cpu->system->tlb, from, to);
    else if (from != to)
        memory_revoke(cpu->memory, 0, ADDRESS_SPACE, ALL_ACCESS);
}

bool mmu_mark_code(const Cpu *cpu, uint32_t address, uint32_t size) {
    for (uint32_t done = 0, part; done < size; done += part) {
        uint32_t at = address + done, room = PAGE_BYTES - at % PAGE_BYTES;
        part = size - done < room ? size - done : room;
        Translation found = mmu_translate(cpu, at, ACCESS_EXECUTE);
        if (found.cause || found.ambiguous || !memory_mark_code(cpu->memory, at, found.physical, part)) return false;
        if (mmu_view(cpu)) memory_mark_virtual_code(cpu->memory, at);
    }
    return true;
}

static bool runs_alike(const Mapping *a, const Mapping *b) {
    return a->valid == b->valid && a->first == b->first && a->last == b->last && a->physical == b->physical &&
           a->global == b->global && a->asid == b->asid && a->user == b->user &&
           !((a->permissions ^ b->permissions) & ACCESS_EXECUTE);
}

static void withdraw(Memory *memory, const Mapping *mapping, bool code_too) {
    memory_revoke(memory, mapping->first, size_of(mapping), ALL_ACCESS);
    if (code_too) memory_spoil_virtual_code(memory, mapping->first, size_of(mapping));
}

void mmu_write_entry(Cpu *cpu, unsigned index, uint64_t entry) {
    Tlb *tlb = &cpu->system->tlb;
    if (tlb->entries[index] == entry) return;
    Mapping old = tlb->mappings[index];
    bool overlaps = tlb_set(tlb, index, entry), alters_code = !runs_alike(&old, &tlb->mappings[index]);
    if (old.valid) withdraw(cpu->memory, &old, alters_code);
    if (overlaps) withdraw(cpu->memory, &tlb->mappings[index], alters_code);
}

void mmu_invalidate_asid(Cpu *cpu, unsigned asid) {
    const Tlb *tlb = &cpu->system->tlb;
    for (unsigned index = 0; index < tlb->used; index++)
        if (!tlb->mappings[index].global && tlb->mappings[index].asid == asid)
            mmu_write_entry(cpu, index, tlb->entries[index] & ~ENTRY_VALID);
}
