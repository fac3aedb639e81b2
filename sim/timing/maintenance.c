#include "sim/timing/maintenance.h"

#include "sim/timing/cache_instructions.h"
#include "sim/timing/l2.h"
#include "sim/timing/scalar_memory.h"

static void maintain_line(Visit *visit, const Cache *cache, Line *line, unsigned actions) {
    if (!line) return;
    if (cache == &visit->hierarchy->l2 && actions & CLEAN && line->state & LINE_DIRTY) {
        visit_wait(visit, STALL_DATA, bus_free_time(visit->hierarchy));
        l2_write_back(visit, visit->now);
    }
    cache_change(cache, line, 0, actions & INVALIDATE ? LINE_STATES - 1 : LINE_DIRTY);
}

// An index has the way in its low bits and the set above the offset in a line. A range is of physical pages, which the
// model does not know, so it stands for the whole cache.
static void maintain(Visit *visit, const Cache *cache, Maintenance what, const uint32_t *operands) {
    if (what.scope == SCOPE_ADDRESS) maintain_line(visit, cache, cache_find(cache, *operands), what.actions);
    if (what.scope == SCOPE_INDEX)
        maintain_line(visit, cache, cache_set(cache, *operands >> cache->line_shift) + *operands % cache->ways,
                      what.actions);
    for (size_t i = 0; what.scope >= SCOPE_RANGE && i < (size_t)cache->sets * cache->ways; i++)
        maintain_line(visit, cache, &cache->lines[i], what.actions);
}

// The short form has a byte each for the width and the height.
static uint64_t widen_descriptor(uint32_t fields) {
    return (uint64_t)(fields >> 16) << 32 | (fields >> 8 & 0xff) << 16 | (fields & 0xff);
}

void manage_caches(Visit *visit, const Request *request, const uint32_t *operands) {
    const Hierarchy *hierarchy = visit->hierarchy;
    const Cache *caches[] = {&hierarchy->instructions, &hierarchy->data, &hierarchy->l2};
    l2_prefetch_until_now(visit);
    FOR_EACH_BIT(i, maintenance[request->opcode].caches)
        maintain(visit, caches[i], maintenance[request->opcode], operands);
    switch (request->opcode) {
    case OP_Y2_dcfetchbo: scalar_prefetch(visit, operands[0] + request->offset); break;
    case OP_Y2_dczeroa: scalar_zero(visit, operands[0]); break;
    case OP_Y4_l2fetch: l2_start_prefetch(visit, operands[0], widen_descriptor(operands[1])); break;
    case OP_Y5_l2fetch: l2_start_prefetch(visit, operands[0], (uint64_t)operands[2] << 32 | operands[1]); break;
    case OP_Y2_barrier:
    case OP_Y2_syncht: visit_wait(visit, STALL_DATA, bus_idle_time(hierarchy)); break;
    default: break;
    }
}
