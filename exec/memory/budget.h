// How much of the host's memory a guest takes. A chunk counts from its first access until all of it is unmapped.
#pragma once

#include "exec/memory/pages.h"

void memory_set_budget(Memory *memory, uint64_t bytes); // a fresh memory has no limit
uint64_t memory_budget_left(const Memory *memory);

// Why an access that the guest had the right to make has failed, if one has since this was last asked.
Shortage memory_take_shortage(Memory *memory);

// Makes a chunk usable, and counts it. False, with errno ENOMEM, after a shortage.
bool memory_commit(Memory *memory, uint32_t chunk);

// Stops counting the chunks around these pages that are now all unmapped.
void memory_refund(Memory *memory, uint32_t first, uint32_t end);
