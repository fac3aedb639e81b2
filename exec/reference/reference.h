// The reference engine: decode a packet, read everything, then commit everything. It is also the slow path of the
// others.
#pragma once

#include "exec/cpu/observer.h"
#include "exec/isa/semantics.h"

// Runs the packet at PC. The host's floating-point unit must have adopted USR and have no flags, and is left so.
CpuStop reference_step(Cpu *cpu);

// The same, and unless it returns STOP_FAULT, `record` says what the packet did.
CpuStop reference_step_recorded(Cpu *cpu, PacketRecord *record);

typedef struct ProxyAccess {
    uint32_t address, size, alignment;
} ProxyAccess;

// Stands in for memory. A store may have no mask, and one that is only a check has no bytes either.
typedef struct MemoryProxy {
    void (*read)(struct MemoryProxy *proxy, ProxyAccess access, void *to);
    void (*write)(struct MemoryProxy *proxy, ProxyAccess access, const void *from, const void *mask);
} MemoryProxy;

// These show what would happen, on a Cpu that is no thread's. They may raise the host's floating-point flags.
// The first is not for a row with ROW_SYSTEM. The second gives false if the packet faults or needs the system.
Outcome reference_try(Cpu *cpu, const Row *row, const uint32_t *imm, void *const *operands, MemoryProxy *proxy,
                      uint32_t *target);
bool reference_try_packet(Cpu *cpu, const Packet *packet, MemoryProxy *proxy);
