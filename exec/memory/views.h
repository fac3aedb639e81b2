// Memory behind an MMU. The soft TLB and translated code go by virtual address; all else in exec/memory/memory.h is
// physical.
#pragma once

#include "exec/memory/pages.h"

// Makes a fresh memory 4 GB of RAM that allows everything, and whose untouched bytes read as `fill`.
void memory_map_all(Memory *memory, uint8_t fill);

// Keeps the number that tells the MMU for whom the soft TLB was filled, and gives the previous one. The first is 0.
unsigned memory_exchange_view(Memory *memory, unsigned view);
