// Serves the instructions that manage the caches.
#pragma once

#include "sim/timing/hierarchy.h"

// `operands` are the instruction's source registers, in order.
void manage_caches(Visit *visit, const Request *request, const uint32_t *operands);
