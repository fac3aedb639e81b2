// The reservations of threads that are not running. A page that has one stays out of the soft TLB for writing, so every
// store to it goes through the reference engine, which reports it here.
#pragma once

#include "exec/memory/pages.h"

// Until it is released, a store to these physical bytes clears *holder. False if the host is out of memory.
bool memory_reserve(Memory *memory, uint32_t address, unsigned size, uint32_t *holder);
void memory_release_reservation(Memory *memory, const uint32_t *holder);

bool memory_has_reservations(const Memory *memory);
bool memory_page_is_reserved(const Memory *memory, uint32_t page);
void memory_break_reservations(Memory *memory, const uint8_t *stored_byte);
