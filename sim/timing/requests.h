// All that a packet asks of memory: how to serve it, and how fast code can tell that there is nothing to do.
#pragma once

#include "sim/timing/hierarchy.h"

// `sources` are as the site lists them.
void serve_requests(Visit *visit, const uint32_t *sources, unsigned vector_bytes);
void serve_bank_conflict(Visit *visit, const uint32_t *sources);
void charge_bank_conflicts(const Account *account, Site *site);

// Fills in the sources and the filters. `previous` is the packet before it in its block, or NULL.
void describe_requests(const Hierarchy *hierarchy, const Site *site, const Site *previous, unsigned vector_bytes,
                       Watch *watch);
