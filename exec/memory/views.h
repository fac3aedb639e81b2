// Memory behind an MMU. The soft TLB and translated code go by virtual address; all else in exec/memory/memory.h is
// physical.
#pragma once

#include "exec/memory/memory.h"

// Makes a fresh memory 4 GB of RAM that allows everything, and whose untouched bytes read as `fill`.
void memory_map_all(Memory *memory, uint8_t fill);

// Clears a virtual range of the soft TLB, for a set of Access bits.
void memory_revoke(Memory *memory, uint32_t address, uint64_t size, unsigned accesses);

// Keeps the number that tells the MMU for whom the soft TLB was filled, and gives the previous one. The first is 0.
unsigned memory_exchange_view(Memory *memory, unsigned view);

// The second advances the code epoch if the first has named an address in the range during this one.
void memory_mark_virtual_code(Memory *memory, uint32_t address);
void memory_forget_virtual_code(Memory *memory, uint32_t address, uint64_t size);
