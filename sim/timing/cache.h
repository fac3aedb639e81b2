// The tags of one set-associative cache. A line gets a second chance if it was used since the last search of its set
// for a victim. That is close to LRU, and leaves a hit on such a line with nothing to do, so fast code need not report
// it.
#pragma once

#include "exec/hooks/watch.h"

// The pass map has a byte for each granule of the address space. It follows from the lines, and says which accesses
// would change nothing and take no time.
enum { GRANULE_SHIFT = 5, GRANULE_BYTES = 1 << GRANULE_SHIFT, PASS_MAP_BYTES = 1 << (32 - GRANULE_SHIFT) };
enum {
    PASS_FETCH = 1,
    IN_DATA_CACHE = 2,
    PASS_STORE = 4,
    PASS_VECTOR_LOAD = 8,
    PASS_VECTOR_STORE = 16,
    PASS_SETTLED = 32, // a load has seen that no vector store is on its way there
    PASS_LOAD = FASTEST_FILTER_BIT,
    PASS_ALL = 0xff & ~IN_DATA_CACHE,
};

enum {
    LINE_VALID = 1,
    LINE_USED = 2,
    LINE_DIRTY = 4,
    LINE_PENDING = 8, // no load has waited for `ready` yet
    LINE_STATES = 16,
};

typedef struct Line {
    uint32_t number; // its address, shifted
    uint8_t state;
    uint8_t hand; // in the first of a set: where the search for a victim starts
    uint64_t ready;
} Line;

typedef struct Cache {
    Line *lines;
    uint8_t *pass_map;
    uint32_t sets, ways, line_shift;
    uint8_t own_bits, bits[LINE_STATES]; // of the map: all that this cache sets, and those of a line in each state
} Cache;

typedef struct CacheShape {
    uint32_t kilobytes, ways, line_bytes;
    uint8_t read_bits, write_bits, presence_bits; // in the map
} CacheShape;

static inline size_t cache_line_count(CacheShape shape) { return shape.kilobytes * 1024 / shape.line_bytes; }

// The lines start as zeros.
void cache_open(Cache *cache, CacheShape shape, Line *lines, uint8_t *pass_map);

// Sets its bits in a map that has been cleared.
void cache_publish(const Cache *cache);

static inline uint32_t cache_line_bytes(const Cache *cache) { return 1U << cache->line_shift; }

static inline Line *cache_set(const Cache *cache, uint32_t number) {
    uint32_t sets = cache->sets;
    return &cache->lines[(size_t)(sets & (sets - 1) ? number % sets : number & (sets - 1)) * cache->ways];
}

// Or NULL.
static inline Line *cache_find(const Cache *cache, uint32_t address) {
    uint32_t number = address >> cache->line_shift;
    Line *set = cache_set(cache, number), *found = NULL;
    for (Line *line = set; line < set + cache->ways; line++) // without a branch that the host would mispredict
        found = (line->number == number) & line->state ? line : found;
    return found;
}

static inline void cache_publish_line(const Cache *cache, const Line *line) {
    unsigned shift = cache->line_shift - GRANULE_SHIFT;
    uint8_t *bytes = cache->pass_map + ((size_t)line->number << shift);
    uint8_t kept = ~cache->own_bits, bits = cache->bits[line->state];
#pragma GCC unroll 1
    for (unsigned i = 0; i < 1U << shift; i++) bytes[i] = (bytes[i] & kept) | bits;
}

static inline void cache_change(const Cache *cache, Line *line, unsigned set, unsigned cleared) {
    uint8_t before = line->state;
    line->state = (uint8_t)((before & ~cleared) | set);
    if (cache->bits[line->state] != cache->bits[before]) cache_publish_line(cache, line);
}

// Makes room for an address, and gives its line, whose state is 0. *was_dirty is about the line that had to go.
Line *cache_replace(const Cache *cache, uint32_t address, bool *was_dirty);
