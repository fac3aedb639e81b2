#include "sim/check/shadow.h"

#include "exec/isa/aliases.h"
#include "exec/memory/changes.h"

#include <sys/param.h>

uint32_t shadow_find(Checker *checker, ShadowMap map, Extent extent) {
    enum { STRIDE = 32 };
    const uint8_t *bytes = shadow_span(checker, map, extent, ACCESS_READ);
    uint32_t offset = 0;
    if (!bytes) return extent.size;
    for (uint64_t words[STRIDE / 8]; extent.size - offset >= STRIDE; offset += STRIDE) {
        memcpy(words, bytes + offset, STRIDE);
        if (words[0] | words[1] | words[2] | words[3]) break;
    }
    while (offset < extent.size && !bytes[offset]) offset++;
    return offset;
}

void shadow_note_origin(Checker *checker, Extent extent) {
    if (!checker->is_fast && checker->origin_count < MAX_ORIGINS) checker->origins[checker->origin_count++] = extent;
}

static void fill(Checker *checker, ShadowMap map, Extent extent, bool is_set) {
    uint8_t *bytes = shadow_span(checker, map, extent, ACCESS_WRITE);
    if (bytes) memset(bytes, -is_set, extent.size);
    if (is_set) shadow_note_origin(checker, extent);
}

void shadow_define(Checker *checker, Extent extent, bool is_defined) {
    if (checks(checker, CHECK_UNINIT)) fill(checker, MAP_UNDEFINED, extent, !is_defined);
}

void shadow_mark(Checker *checker, Extent extent, ByteState state) {
    if (checks(checker, CHECK_HEAP)) fill(checker, MAP_FORBIDDEN, extent, state == BYTES_FORBIDDEN);
    shadow_define(checker, extent, state == BYTES_DEFINED);
}

void shadow_copy(Checker *checker, uint32_t to, uint32_t from, uint32_t size) {
    if (!checks(checker, CHECK_UNINIT)) return;
    const uint8_t *source = shadow_span(checker, MAP_UNDEFINED, (Extent){from, size}, ACCESS_READ);
    uint8_t *destination = shadow_span(checker, MAP_UNDEFINED, (Extent){to, size}, ACCESS_WRITE);
    if (source && destination) memmove(destination, source, size);
}

void shadow_reset(Checker *checker, uint32_t address, uint64_t size) {
    for (uint64_t at = address, next; at < address + size; at = next) {
        next = MIN((at | (CHUNK_BYTES - 1)) + 1, address + size);
        for (unsigned map = 0; map < MAP_COUNT; map++)
            if (memory_chunk_used(checker->monitor.memories[map], at / CHUNK_BYTES))
                memory_map(checker->monitor.memories[map], at, next - at, ACCESS_READ | ACCESS_WRITE);
    }
}

const void *register_shadow(const Cpu *cpu, unsigned slot, Bits *room) {
    const uint32_t *undefined = cpu->shadow.undefined, *p = &undefined[REG_P0];
    if (reg_is_vector(slot)) return undefined[slot] ? cpu->shadow.vector[slot - REG_V0] : NULL;
    room->scalar = slot == REG_P3_0 ? join_predicates(p[3], p[2], p[1], p[0]) : undefined[slot];
    return room->scalar ? room : NULL;
}

void register_set_shadow(Cpu *cpu, unsigned slot, const Bits *undefined) {
    uint32_t *shadows = cpu->shadow.undefined, scalar = undefined ? undefined->scalar : 0;
    if (reg_is_vector(slot)) {
        shadows[slot] = undefined != NULL;
        if (undefined) memcpy(cpu->shadow.vector[slot - REG_V0], undefined, cpu->vector_bytes);
    } else if (slot == REG_P3_0) {
        for (unsigned i = 0; i < 4; i++) shadows[REG_P0 + i] = predicate_of(scalar, i);
    } else if (cpu_is_plain(slot, ACCESS_WRITE)) {
        shadows[slot] = scalar;
    }
}
