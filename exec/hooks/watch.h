// How a tool sees accesses without the reference engine. It keeps maps with a byte for each piece of the address space,
// in the memory's annex. Fast code looks at them in line, and calls the tool only where they say so.
#pragma once

#include "exec/cpu/observer.h"

// The address of an access that its guard has cancelled. Fast code makes no real one in the last page.
#define NO_ACCESS 0xfffff000U

// What a packet shows to a tool: the address of one instruction's access, or what a register held before the packet.
typedef struct WatchSource {
    bool is_access;
    uint8_t index; // into Packet.insns, or a REG_ number
} WatchSource;

enum { NO_SOURCE = WATCH_MAX_SOURCES, WATCH_MAX_FILTERS = 6, FASTEST_FILTER_BIT = 0x80 };

// An address passes if `size` bytes of the map, from `address >> shift` rounded down to that size, all have `bits`.
typedef struct Filter {
    const uint8_t *map;
    uint32_t offset; // is added to the source
    uint8_t source;  // or NO_SOURCE
    uint8_t shift, size, bits;
} Filter;

// Counts the times that the first two sources are in the same bank of different lines.
typedef struct BankCheck {
    uint64_t *count; // in the annex; NULL for no check
    uint32_t cycles; // that each adds to the pace
    bool is_guarded; // a source may be NO_ACCESS
} BankCheck;

// The sources are in Cpu.runner.sources. The guest's registers may be stale.
struct Watch;
typedef void Notifier(const struct Watch *watch, Cpu *cpu);

// What fast code does for one packet, once nothing in that can fail.
typedef struct Watch {
    Notifier *notify; // unless all the filters pass
    bool always_notifies;
    uint8_t source_count, filter_count;
    WatchSource sources[WATCH_MAX_SOURCES];
    Filter filters[WATCH_MAX_FILTERS];
    BankCheck banks;
} Watch;

static inline bool watch_is_empty(const Watch *watch) {
    return !watch->always_notifies && !watch->filter_count && !watch->banks.count;
}

static inline bool filter_passes(const Filter *filter, const uint32_t *sources) {
    uint32_t address = (filter->source == NO_SOURCE ? 0 : sources[filter->source]) + filter->offset;
    const uint8_t *bytes = filter->map + (address >> filter->shift & -filter->size);
    uint8_t bits = filter->bits;
    for (unsigned i = 0; i < filter->size; i++) bits &= bytes[i];
    return bits == filter->bits;
}

enum { BANK_BITS = 0x18, BANK_LINE_SHIFT = 5 };

static inline bool banks_conflict(uint32_t a, uint32_t b) {
    return !((a ^ b) & BANK_BITS) && (a ^ b) >> BANK_LINE_SHIFT && a != NO_ACCESS && b != NO_ACCESS;
}

// The same sources, of a packet that the reference engine has run.
static inline uint32_t recorded_source(const PacketRecord *record, WatchSource source) {
    if (!source.is_access) return record->before.reg[source.index];
    return record->reaches >> source.index & 1 ? record->reached[source.index] : NO_ACCESS;
}
