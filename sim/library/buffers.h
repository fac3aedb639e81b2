// The buffers that a host program keeps in its guest's memory. They lie in regions of address space that allow no
// access but to the buffers' own pages, and what a buffer leaves of a page is a red zone with a known byte in it.
#pragma once

#include "base/sorted_table.h"

#include <stdbool.h>

enum { REGION_BITS = 16, REGION_BYTES = 1 << REGION_BITS, QUARANTINED_REGIONS = 16 };

typedef struct Region {
    uint32_t address, bytes; // multiples of REGION_BYTES
} Region;

typedef struct Buffer {
    uint32_t address, size;
    Region region;
    uint16_t before, after; // bytes of red zone
    bool freed;             // it stays listed for a while, to explain a later use
} Buffer;

// Starts as zeros. All but the list is plain data.
typedef struct Buffers {
    Buffer *list; // by address
    size_t count, room, freed_count;

    Region current;       // in which pages are being given out
    uint32_t next_page;   // there
    uint32_t next_shared; // the first free byte of the page that small buffers are filling, or 0
    // Regions that are empty but not yet given back, so that a stale pointer faults instead of reaching a new buffer.
    Region quarantine[QUARANTINED_REGIONS];
    unsigned oldest;
    uint8_t taken[1 << (32 - REGION_BITS - 3)]; // a bit for each REGION_BYTES of the address space
} Buffers;

static inline bool is_among_buffers(const Buffers *buffers, uint32_t address) {
    return buffers->taken[address >> REGION_BITS >> 3] >> (address >> REGION_BITS & 7) & 1;
}

// The number of buffers that start at or below the address.
static inline size_t buffers_up_to(const Buffers *buffers, uint32_t address) {
    const Buffer *last = last_at_or_before(buffers->list, buffers->count, sizeof *last, address);
    return last ? last - buffers->list + 1 : 0;
}
