// A hardware thread's registers, as the guest sees them.
#pragma once

#include "exec/cpu/state.h"
#include "decode/float_lanes.h"

// A user-mode thread with all registers zero and HVX enabled. Allocate a Cpu with its alignment.
void cpu_init(Cpu *cpu, Memory *memory, Arch arch, unsigned vector_bytes);

// A scalar register as the guest sees it, with aliases, counters and write masks. cpu_write ignores PC, as the
// architecture does; set reg[REG_PC] to move it.
uint32_t cpu_read(const Cpu *cpu, unsigned reg);
void cpu_write(Cpu *cpu, unsigned reg, uint32_t value);

// Whether the register is ordinary storage, which cpu_read and cpu_write only copy.
bool cpu_is_plain(unsigned reg, Access access);

// The value of one lane of a vector register, with its extension bits if it has those.
double cpu_float_lane(const Cpu *cpu, unsigned reg, const FloatLanes *format, unsigned index);
