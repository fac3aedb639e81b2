// Which words have been translated, and which translations have gone stale since. A page with such words stays out of
// the soft TLB for writing, so the slow path sees them change.
#pragma once

#include "exec/memory/pages.h"

// The bytes lie in one page. False if the host is out of memory.
bool memory_mark_code(Memory *memory, uint32_t address, uint32_t physical, uint32_t size);

// For code that is fetched through the MMU. The second makes a range stale if the first has named an address in it.
void memory_mark_virtual_code(Memory *memory, uint32_t address);
void memory_spoil_virtual_code(Memory *memory, uint32_t address, uint64_t size);

// What was translated from these physical bytes is stale.
void memory_spoil_code(Memory *memory, uint32_t physical, uint64_t size);
void memory_spoil_all_code(Memory *memory);

// Gives a virtual range whose translations must be dropped before fast code runs again, and forgets it. False if there
// is none left.
bool memory_take_stale_code(Memory *memory, uint32_t *first, uint32_t *last);

void memory_release_code(Memory *memory);
