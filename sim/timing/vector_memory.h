// HVX's loads and stores, which go round L1 to L2 or VTCM. Each takes one aligned vector.
#pragma once

#include "sim/timing/hierarchy.h"

// It does nothing if the pass map lets it pass.
void vector_load(Visit *visit, uint32_t address, unsigned bytes);

void vector_store(Visit *visit, uint32_t address, unsigned bytes, bool is_gathered);
