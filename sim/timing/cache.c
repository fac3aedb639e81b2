#include "sim/timing/cache.h"

void cache_open(Cache *cache, CacheShape shape, Line *lines, uint8_t *pass_map) {
    *cache = (Cache){
        .sets = (uint32_t)cache_line_count(shape) / shape.ways,
        .ways = shape.ways,
        .line_shift = (uint32_t)__builtin_ctz(shape.line_bytes),
        .own_bits = shape.read_bits | shape.write_bits | shape.presence_bits,
    };
    cache->lines = lines, cache->pass_map = pass_map;
    for (unsigned state = LINE_VALID; state < LINE_STATES; state += 2) {
        cache->bits[state] = shape.presence_bits;
        if (state & LINE_USED && !(state & LINE_PENDING)) cache->bits[state] |= shape.read_bits;
        if (state & LINE_USED && state & LINE_DIRTY) cache->bits[state] |= shape.write_bits;
    }
}

void cache_publish(const Cache *cache) {
    for (const Line *line = cache->lines; line < cache->lines + (size_t)cache->sets * cache->ways; line++)
        if (line->state) cache_publish_line(cache, line);
}

static Line *choose_victim(const Cache *cache, Line *set) {
    for (Line *line = set; line < set + cache->ways; line++)
        if (!line->state) return line;
    for (;;) {
        Line *line = &set[set->hand];
        set->hand = (uint8_t)(set->hand + 1U == cache->ways ? 0 : set->hand + 1);
        if (!(line->state & LINE_USED)) return line;
        cache_change(cache, line, 0, LINE_USED);
    }
}

Line *cache_replace(const Cache *cache, uint32_t address, bool *was_dirty) {
    uint32_t number = address >> cache->line_shift;
    Line *line = choose_victim(cache, cache_set(cache, number));
    *was_dirty = line->state & LINE_DIRTY;
    cache_change(cache, line, 0, LINE_STATES - 1);
    line->number = number;
    line->ready = 0;
    return line;
}
