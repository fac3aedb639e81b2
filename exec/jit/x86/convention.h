// The jobs of the host's general registers.
#pragma once

#include "exec/jit/unit.h"
#include "exec/jit/x86/assembler.h"

// Between units the first scratch register has the address that is being jumped to. The stack has a pair of return
// addresses, the guest's and the host's, for each call under way.
enum {
    SCRATCH = RAX,
    FLOAT_SCRATCH = XMM15,
    CPU = RBP,  // CPU_BIAS past it, so that the busiest slots have short offsets
    PACE = R13, // only with a hook
    FUEL = R14,
    GUEST_MEMORY = R15, // FLAT_MEMORY_OFFSET past the soft TLB; its low byte is 0
    CPU_BIAS = 128,
};

#define REGISTER_BIT(reg) (1U << (reg))
#define GENERAL_REGISTERS (0x3fffU & ~(REGISTER_BIT(SCRATCH) | REGISTER_BIT(RSP) | REGISTER_BIT(CPU)))
#define FLOAT_REGISTERS (0x7fffU << XMM0)
#define PRESERVED_REGISTERS (REGISTER_BIT(RBX) | REGISTER_BIT(R12) | REGISTER_BIT(R13)) // by a call of C

// Where the guest's busiest registers are between units. rcx and rdx stay free for jumps through the cache.
static const Placement convention = {
    .used = 0x1fc8,
    .dirty = 0x1fc8,
    .slots = {[RSI] = REG_R0,
              [RDI] = REG_R0 + 1,
              [R8] = REG_R0 + 2,
              [R9] = REG_R0 + 3,
              [R10] = REG_R0 + 4,
              [R11] = REG_LR,
              [RBX] = REG_SP,
              [R12] = REG_R0 + 16},
};

static inline Rm in_cpu(size_t offset) { return rm_offset(CPU, (int32_t)offset - CPU_BIAS); }
static inline Rm home_of(unsigned slot) { return in_cpu(offsetof(Cpu, reg) + slot * sizeof(uint32_t)); }

// Loads the scratch register with what must be added to the guest's address in `base` to get the host's.
static inline void asm_page_entry(Assembler *as, int base) {
    asm_move(as, true, SCRATCH, rm_register(base));
    asm_shift(as, SHIFT_RIGHT, true, SCRATCH, PAGE_BITS);
    asm_move(as, true, SCRATCH,
             rm_indexed(GUEST_MEMORY, SCRATCH, 3, (int)offsetof(SoftTlb, read) - FLAT_MEMORY_OFFSET));
}
