// Virtual addresses. Only the slow path translates them: fast code relies on the soft TLB and on translated code, which
// are caches of the TLB that these functions keep true. Without a System, or with the MMU off, nothing is translated.
#pragma once

#include "exec/cpu/cpu.h"

// All that decides what a thread sees of the TLB: 0 with the MMU off, or else its privilege and ASID. Code is
// translated for one view, so changing views drops none.
typedef unsigned View;

View mmu_view(const Cpu *cpu);

typedef struct Translation {
    Cause cause; // why there is none
    uint32_t physical;
    uint32_t page_bytes; // of the aligned range around the address that is translated alike
    bool is_private;     // user mode may not use it
    bool ambiguous;      // several entries match, and this is by the first
} Translation;

// With ACCESS_NONE it checks no permission.
Translation mmu_translate(const Cpu *cpu, uint32_t address, Access access);

// For reports and debuggers, which take an address that misses the TLB as physical. The second is memory_peek,
// which also sees the registers of devices.
uint32_t mmu_locate(const Cpu *cpu, uint32_t address);
bool mmu_peek(const Cpu *cpu, uint32_t address, void *to, size_t size);

// Removes from the soft TLB what other views have left there and this thread may not use. It must come before any
// use of that map.
void mmu_enter(const Cpu *cpu);

// memory_mark_code by virtual address. Also false if the code has to stay on the slow path.
bool mmu_mark_code(const Cpu *cpu, uint32_t address, uint32_t size);

// Every change to a TLB goes through these.
void mmu_write_entry(Cpu *cpu, unsigned index, uint64_t entry);
void mmu_invalidate_asid(Cpu *cpu, unsigned asid);
