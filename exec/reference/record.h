// How the reference engine fills a PacketRecord.
#pragma once

#include "exec/cpu/observer.h"

// Once the packet is decoded, and before it has done anything.
void record_begin(PacketRecord *record, const Cpu *cpu, const Packet *packet);

void record_reach(PacketRecord *record, unsigned insn, uint32_t address);
void record_load(PacketRecord *record, unsigned insn, uint32_t address, unsigned size, const void *data);

// Before the packet commits. With no mask, every byte is stored.
void record_store(PacketRecord *record, unsigned insn, uint32_t address, unsigned size, const void *from,
                  const void *mask);
void record_write(PacketRecord *record, unsigned reg);

// After it has.
void record_end(PacketRecord *record, const Cpu *cpu);
