#include "sim/timing/hierarchy.h"

#include "decode/cores.h"

#include <string.h>
#include <sys/mman.h>

enum { CACHE_COUNT = 3 };

static void find_shapes(const Parameters *p, CacheShape shapes[CACHE_COUNT]) {
    uint8_t stores_in_l1 = p->l1_store_allocate ? PASS_STORE : 0;
    shapes[0] = (CacheShape){p->l1i_kb, p->l1i_ways, p->l1_line, PASS_FETCH, 0, 0};
    shapes[1] = (CacheShape){p->l1d_kb, p->l1d_ways, p->l1_line, PASS_LOAD, stores_in_l1, IN_DATA_CACHE};
    shapes[2] = (CacheShape){
        p->l2_kb, p->l2_ways, p->l2_line, PASS_VECTOR_LOAD, PASS_VECTOR_STORE | (PASS_STORE ^ stores_in_l1), 0};
}

size_t hierarchy_state_bytes(const Parameters *parameters) {
    CacheShape shapes[CACHE_COUNT];
    size_t bytes = sizeof(HierarchyState);
    find_shapes(parameters, shapes);
    for (unsigned i = 0; i < CACHE_COUNT; i++) bytes += cache_line_count(shapes[i]) * sizeof(Line);
    return bytes;
}

static void pass_cancelled_accesses(const Hierarchy *hierarchy) {
    memset(pass_byte(hierarchy, NO_ACCESS), PASS_ALL, -NO_ACCESS / GRANULE_BYTES);
}

void hierarchy_open(Hierarchy *hierarchy, const Parameters *parameters, Arch arch, HierarchyState *state,
                    uint8_t *pass_map) {
    const Core *core = core_nearest(arch);
    *hierarchy = (Hierarchy){state, parameters, pass_map, .vtcm_base = (uint32_t)core->vtcm_base << 16,
                             .vtcm_bytes = arch >= ARCH_V65 ? core->vtcm_kilobytes * 1024U : 0};
    Cache *caches[CACHE_COUNT] = {&hierarchy->instructions, &hierarchy->data, &hierarchy->l2};
    CacheShape shapes[CACHE_COUNT];
    find_shapes(parameters, shapes);
    Line *lines = (Line *)(state + 1);
    for (unsigned i = 0; i < CACHE_COUNT; lines += cache_line_count(shapes[i++]))
        cache_open(caches[i], shapes[i], lines, pass_map);
    state->sharers = 1;
    pass_cancelled_accesses(hierarchy);
}

void hierarchy_publish(const Hierarchy *hierarchy) {
    madvise(hierarchy->pass_map, PASS_MAP_BYTES, MADV_DONTNEED);
    pass_cancelled_accesses(hierarchy);
    cache_publish(&hierarchy->instructions);
    cache_publish(&hierarchy->data);
    cache_publish(&hierarchy->l2);
}
