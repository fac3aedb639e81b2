#include "exec/reference/record.h"

#include "exec/memory/bus.h"
#include "exec/memory/mmu.h"

#include <string.h>

void record_begin(PacketRecord *record, const Cpu *cpu, const Packet *packet) {
    memcpy(&record->before, cpu, packet->flags & ROW_HVX ? offsetof(Cpu, shadow) : offsetof(Cpu, vector));
    record->packet = *packet;
    record->cancelled = record->reaches = 0;
    record->taken = -1;
    record->timing = NULL;
    record->written_count = record->access_count = record->data_bytes = 0;
}

static uint8_t *reserve(PacketRecord *record, unsigned size) {
    record->data_bytes += size;
    return record->data + record->data_bytes - size;
}

void record_reach(PacketRecord *record, unsigned insn, uint32_t address) {
    record->reaches |= 1U << insn;
    record->reached[insn] = address;
}

void record_load(PacketRecord *record, unsigned insn, uint32_t address, unsigned size, const void *data) {
    record->accesses[record->access_count++] =
        (DataAccess){.address = address, .size = size, .insn = insn, .data = memcpy(reserve(record, size), data, size)};
}

void record_store(PacketRecord *record, unsigned insn, uint32_t address, unsigned size, const void *from,
                  const void *mask) {
    uint8_t *data = reserve(record, size), *before = reserve(record, size), *enabled = reserve(record, size);
    memcpy(data, from, size);
    mmu_peek(&record->before, address, before, size);
    if (mask)
        memcpy(enabled, mask, size);
    else
        memset(enabled, 0xff, size);
    record->accesses[record->access_count++] = (DataAccess){address, size, insn, true, data, before, enabled};
}

void record_write(PacketRecord *record, unsigned reg) {
    if (!memchr(record->written, (int)reg, record->written_count)) record->written[record->written_count++] = reg;
}

void record_end(PacketRecord *record, const Cpu *cpu) {
    if (cpu->reg[REG_USR] != record->before.reg[REG_USR]) record_write(record, REG_USR);
    for (unsigned v = 0; record->packet.flags & ROW_ALL_VECTORS && v < REG_Q0 - REG_V0; v++)
        if (memcmp(cpu->vector[v], record->before.vector[v], cpu->vector_bytes) != 0) record_write(record, REG_V0 + v);
    for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++)
        if (access->stores && !bus_device_at(cpu->memory, mmu_locate(cpu, access->address)))
            mmu_peek(cpu, access->address, (uint8_t *)access->data, access->size);
}
