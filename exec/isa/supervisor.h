// The words of supervisor bodies, which only the reference engine runs. Writes take effect when the packet commits.
#pragma once

#include "exec/cpu/system.h"
#include "exec/isa/semantics.h"
#include "exec/memory/code.h"
#include "exec/memory/mmu.h"

// system_write, if the packet that the reference engine is running commits.
void step_write_system(struct Step *step, unsigned thread, unsigned number, uint32_t value);

// A word from memory or from a device.
bool step_load_physical(struct Step *step, uint32_t *to, uint64_t address);

// Puts the address of a cache operation through the TLB. A line of data must be readable or writable.
bool step_translate(struct Step *step, uint32_t address, bool is_code);
#define translate_line(address, is_code) OR_LEAVE(!IS_STAGED || step_translate(cx->step, address, is_code))

#define sreg_of(thread, number) system_read(cx->cpu, thread, number)
#define sreg(number) sreg_of(cx->cpu->hardware_thread, number)
#define sreg_pair(number) ((uint64_t)sreg((number) | 1) << 32 | sreg((number) & ~1U))

#define set_sreg_of(thread, number, value) step_write_system(cx->step, thread, number, value)
#define set_sreg(number, value) set_sreg_of(cx->cpu->hardware_thread, number, value)
#define set_sreg_pair(number, value) \
    (set_sreg((number) & ~1U, (uint32_t)(value)), set_sreg((number) | 1, (value) >> 32))

// A thread that waits for another in a loop should let it run.
#define yield_turn() (cx->cpu->system ? trap(STOP_SYSTEM, SYSTEM_YIELDED) : (void)0)

// Translations see every store but those through a second mapping of the same file.
INLINE void invalidate_code_line(Cpu *cpu, uint32_t address) {
    enum { LINE_BYTES = 32 };
    memory_spoil_code(cpu->memory, mmu_locate(cpu, address & -LINE_BYTES), LINE_BYTES);
}

#define tlb_index(operand) ((operand) % cx->cpu->system->core->tlb_entries)

INLINE uint32_t probe_tlb(const Cpu *cpu, uint32_t address, unsigned asid) {
    uint32_t index = tlb_find(&cpu->system->tlb, address, asid, 0);
    if (index != TLB_NO_MATCH && tlb_find(&cpu->system->tlb, address, asid, index + 1) != TLB_NO_MATCH)
        system_thread(cpu)->imprecise = CAUSE_SEVERAL_MATCHES;
    return index;
}

INLINE unsigned asid_operand(uint32_t operand) { return operand >> 20 & ASID_MASK; }
INLINE unsigned interrupt_operand(uint32_t operand) { return operand >> 16 & 31; }
INLINE unsigned thread_operand(uint32_t operand) { return operand & 15; }
