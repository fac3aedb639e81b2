#include "sim/timing/requests.h"

#include "sim/timing/maintenance.h"
#include "sim/timing/scalar_memory.h"

#include <string.h>

static void load_vector(Visit *visit, uint32_t address, unsigned bytes) {
    const Hierarchy *hierarchy = visit->hierarchy;
    vector_reach_for_load(visit, address, bytes);
    visit_wait(visit, STALL_STORE_TO_LOAD,
               vector_settle(hierarchy, address, bytes, vector_passes(hierarchy, address, bytes)));
}

static void store_vector(Visit *visit, uint32_t address, unsigned bytes, bool is_gathered) {
    const Hierarchy *hierarchy = visit->hierarchy;
    vector_reach_for_store(visit, address, bytes);
    vector_unsettle(hierarchy, address, bytes, vector_passes(hierarchy, address, bytes),
                    visit->now +
                        (is_gathered ? hierarchy->parameters->gather_to_load : hierarchy->parameters->store_to_load));
}

// An unaligned vector is two aligned ones.
static void serve_vector(Visit *visit, const Request *request, uint32_t address, unsigned bytes) {
    uint32_t first = address & -bytes, last = request->is_unaligned ? (address + bytes - 1) & -bytes : first;
    for (uint32_t at = first; at - first <= last - first; at += bytes)
        if (request->kind == REQUEST_VECTOR_LOAD)
            load_vector(visit, at, bytes);
        else
            store_vector(visit, at, bytes, request->kind == REQUEST_GATHER_STORE);
}

void serve_requests(Visit *visit, const uint32_t *sources, unsigned vector_bytes) {
    const Site *site = visit->site;
    uint32_t ends[] = {site->address, site_end(site) - 1};
    for (unsigned i = 0; i < 2; i++)
        if (!(*pass_byte(visit->hierarchy, ends[i]) & PASS_FETCH)) scalar_fetch(visit, ends[i]);
    for (const Request *request = site->requests; request < site->requests + site->request_count; request++) {
        const uint32_t *operands = &sources[request->source];
        switch (request->kind) {
        case REQUEST_LOAD: scalar_load(visit, *operands); break;
        case REQUEST_STORE: scalar_store(visit, *operands); break;
        case REQUEST_MEMOP: scalar_load(visit, *operands), scalar_store(visit, *operands); break;
        case REQUEST_CACHE: manage_caches(visit, request, operands); break;
        default: serve_vector(visit, request, *operands, vector_bytes);
        }
    }
}

bool has_plain_vectors(const Site *site) {
    const Request *first = site->requests, *second = first + 1;
    if (first->is_unaligned || second->is_unaligned) return false;
    if (site->request_count == 2) return first->kind == REQUEST_VECTOR_LOAD && second->kind == REQUEST_VECTOR_STORE;
    return first->kind == REQUEST_VECTOR_LOAD || first->kind == REQUEST_VECTOR_STORE;
}

void charge_bank_conflicts(const Account *account, Site *site) {
    count_event(account, site, EVENT_BANK_CONFLICTS, 1);
    charge_stall(account, site, STALL_BANK_CONFLICT, account->sites->parameters->bank_conflict);
}

void serve_bank_conflict(Visit *visit, const uint32_t *sources) {
    if (!visit->site->may_conflict || !banks_conflict(sources[0], sources[1])) return;
    charge_bank_conflicts(visit->account, visit->site);
    visit->now += visit->hierarchy->parameters->bank_conflict;
}

static void add_filter(const Hierarchy *hierarchy, Watch *watch, unsigned source, uint32_t offset, unsigned bytes,
                       unsigned bits) {
    watch->filters[watch->filter_count++] = (Filter){
        hierarchy->pass_map, offset, (uint8_t)source, GRANULE_SHIFT, (uint8_t)(bytes / GRANULE_BYTES), (uint8_t)bits};
}

// The line in which the packet before has ended was the last to be fetched, so it passes.
static void describe_fetch(const Hierarchy *hierarchy, const Site *site, const Site *previous, Watch *watch) {
    uint32_t bytes = cache_line_bytes(&hierarchy->instructions), last = site_end(site) - 1;
    if (!previous || site->address % bytes == 0)
        add_filter(hierarchy, watch, NO_SOURCE, site->address, GRANULE_BYTES, PASS_FETCH);
    if (site->address / bytes != last / bytes) add_filter(hierarchy, watch, NO_SOURCE, last, GRANULE_BYTES, PASS_FETCH);
}

void describe_requests(const Hierarchy *hierarchy, const Site *site, const Site *previous, unsigned vector_bytes,
                       Watch *watch) {
    static const uint8_t scalar_bits[] = {
        [REQUEST_LOAD] = PASS_LOAD, [REQUEST_STORE] = PASS_STORE, [REQUEST_MEMOP] = PASS_LOAD | PASS_STORE};
    watch->source_count = site->source_count;
    memcpy(watch->sources, site->sources, sizeof watch->sources);
    describe_fetch(hierarchy, site, previous, watch);
    for (const Request *request = site->requests; request < site->requests + site->request_count; request++) {
        if (request->kind <= REQUEST_MEMOP)
            add_filter(hierarchy, watch, request->source, 0, GRANULE_BYTES, scalar_bits[request->kind]);
        else if (request->kind == REQUEST_VECTOR_LOAD)
            add_filter(hierarchy, watch, request->source, 0, vector_bytes, PASS_VECTOR_LOAD | PASS_SETTLED);
        else
            watch->always_notifies = true;
        if (request->kind == REQUEST_VECTOR_LOAD && request->is_unaligned)
            add_filter(hierarchy, watch, request->source, vector_bytes - 1, vector_bytes,
                       PASS_VECTOR_LOAD | PASS_SETTLED);
    }
}
