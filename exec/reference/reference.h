// The reference engine: decode a packet, read everything, then commit everything. It is also the slow path of the
// others.
#pragma once

#include "exec/cpu/observer.h"

// Runs the packet at PC. The host's floating-point unit must have adopted USR and have no flags, and is left so.
CpuStop reference_step(Cpu *cpu);

// The same, and unless it returns STOP_FAULT, `record` says what the packet did.
CpuStop reference_step_recorded(Cpu *cpu, PacketRecord *record);
