// The words of supervisor bodies, which only the reference engine runs. Writes take effect when the packet commits.
#pragma once

#include "exec/cpu/system.h"
#include "exec/isa/semantics.h"
#include "exec/memory/code.h"
#include "exec/memory/mmu.h"

// system_write, if the packet that the reference engine is running commits.
void step_write_system(struct Step *step, unsigned thread, unsigned number, uint32_t value);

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

INLINE unsigned asid_operand(uint32_t operand) { return operand >> 20 & ASID_MASK; }
INLINE unsigned interrupt_operand(uint32_t operand) { return operand >> 16 & 31; }
INLINE unsigned thread_operand(uint32_t operand) { return operand & 15; }
