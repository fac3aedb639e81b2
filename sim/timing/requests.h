// All that a packet asks of memory: how to serve it, and how fast code can tell that there is nothing to do.
#pragma once

#include "sim/timing/vector_memory.h"
#include "exec/isa/semantics.h"

// `sources` are as the site lists them.
void serve_requests(Visit *visit, const uint32_t *sources, unsigned vector_bytes);
void serve_bank_conflict(Visit *visit, const uint32_t *sources);
void charge_bank_conflicts(const Account *account, Site *site);

// Whether the packet has nothing but an aligned vector load, such a store, or both in that order.
bool has_plain_vectors(const Site *site);

// For such a packet, the same as serve_requests in a few host instructions, if all hits. Otherwise it does nothing, and
// gives false. The cycles are added to *now.
INLINE bool serve_plain_vectors(const Hierarchy *hierarchy, Site *site, const uint32_t *sources, unsigned bytes,
                                bool loads, bool stores, uint64_t *now) {
    uint32_t from = sources[0] & -bytes, to = sources[loads] & -bytes;
    if (!(*pass_byte(hierarchy, site->address) & *pass_byte(hierarchy, site_end(site) - 1) & PASS_FETCH) ||
        (loads && !vector_load_hits(vector_passes(hierarchy, from, bytes), bytes)) ||
        (stores && !vector_store_hits(vector_passes(hierarchy, to, bytes), bytes)))
        return false;
    uint64_t ready = loads ? vector_settle(hierarchy, from, bytes, vector_passes(hierarchy, from, bytes)) : 0;
    if (ready > *now) *now += charge_stall(&(Account){.runs = 1}, site, STALL_STORE_TO_LOAD, ready - *now);
    if (stores)
        vector_unsettle(hierarchy, to, bytes, vector_passes(hierarchy, to, bytes),
                        *now + hierarchy->parameters->store_to_load);
    return true;
}

// Fills in the sources and the filters. `previous` is the packet before it in its block, or NULL.
void describe_requests(const Hierarchy *hierarchy, const Site *site, const Site *previous, unsigned vector_bytes,
                       Watch *watch);
