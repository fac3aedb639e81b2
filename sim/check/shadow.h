// The shadows of memory and of registers.
#pragma once

#include "sim/check/private.h"

// NULL if the range passes the end of memory, or the host has no more; the run then ends with the packet.
static inline uint8_t *shadow_span(Checker *checker, ShadowMap map, Extent extent, Access access) {
    const uintptr_t *pages = access == ACCESS_READ ? checker->soft_tlb->read : checker->soft_tlb->write;
    if (extent.address % PAGE_BYTES + (uint64_t)extent.size <= PAGE_BYTES && pages[extent.address >> PAGE_BITS])
        return (uint8_t *)checker->monitor.memories[map] + FLAT_MEMORY_OFFSET + extent.address; // as compiled code does
    return memory_span_quietly(checker->monitor.memories[map], extent.address, extent.size, access);
}

// The offset of the first byte that is not zero in the map, or else the size.
uint32_t shadow_find(Checker *checker, ShadowMap map, Extent extent);

typedef enum ByteState { BYTES_DEFINED, BYTES_UNDEFINED, BYTES_FORBIDDEN } ByteState;
void shadow_mark(Checker *checker, Extent extent, ByteState state);

// These leave alone whether the bytes are forbidden.
void shadow_define(Checker *checker, Extent extent, bool is_defined);
void shadow_copy(Checker *checker, uint32_t to, uint32_t from, uint32_t size);

// Makes whole pages defined and allowed, and gives their shadows' memory back.
void shadow_reset(Checker *checker, uint32_t address, uint64_t size);

// For a watchpoint.
void shadow_note_origin(Checker *checker, Extent extent);

// A register's undefined bits, or NULL if it has none. They may be put in `room`.
const void *register_shadow(const Cpu *cpu, unsigned slot, Bits *room);
void register_set_shadow(Cpu *cpu, unsigned slot, const Bits *undefined); // or NULL
