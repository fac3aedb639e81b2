// How much of the host's memory a guest takes. A chunk counts from its first access until all of it is unmapped.
#pragma once

#include "exec/memory/memory.h"

void memory_set_budget(Memory *memory, uint64_t bytes); // a fresh memory has no limit
uint64_t memory_budget_left(const Memory *memory);

typedef enum Shortage { SHORTAGE_NONE, SHORTAGE_OF_BUDGET, SHORTAGE_OF_HOST } Shortage;

// Why an access that the guest had the right to make has failed, if one has since this was last asked.
Shortage memory_take_shortage(Memory *memory);
