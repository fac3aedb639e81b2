// Filling and clearing the soft TLB.
#pragma once

#include "exec/memory/pages.h"

SoftTlb *memory_soft_tlb(Memory *memory);

// Whether every entry so far has been that of the physical page with the same number, so that an access need not wait
// for its entry.
bool memory_is_flat(const Memory *memory);

// Lets fast code repeat an access that memory_span has just allowed at `physical`, and others like it in the aligned
// `page_bytes` around it, unless a page has to stay watched. Only behind an MMU do the two addresses differ.
void memory_admit(Memory *memory, uint32_t address, uint32_t physical, uint32_t page_bytes, Access access);

// Makes SCRATCH_PAGE usable. False if the host is out of memory.
bool memory_admit_scratch_page(Memory *memory);

// These clear a virtual range or a physical page, for a set of Access bits.
void memory_revoke(Memory *memory, uint32_t address, uint64_t size, unsigned accesses);
void memory_expel(Memory *memory, uint32_t page, unsigned accesses);
