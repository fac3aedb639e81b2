// Guest memory: 4 GB of pages with permissions, committed on demand.
#pragma once

#include "exec/memory/pages.h"

Memory *memory_create(void); // NULL, with errno, when the host refuses the address space
void memory_destroy(Memory *memory);

// The annex is room for tools' tables, so near to the guest's memory that compiled code reaches both off one register.
// It may be a gigabyte at most. The second hands out zeros from it, in whole pages, or gives NULL with errno.
Memory *memory_create_with_annex(size_t annex_bytes);
void *memory_take_annex(Memory *memory, size_t bytes);

// These take whole pages, and `permissions` is a set of Access bits. Freshly mapped pages read as zero.
void memory_map(Memory *memory, uint32_t address, uint64_t size, unsigned permissions);
void memory_unmap(Memory *memory, uint32_t address, uint64_t size);
void memory_protect(Memory *memory, uint32_t address, uint64_t size, unsigned permissions);

bool memory_is_mapped(const Memory *memory, uint32_t address);
unsigned memory_permissions(const Memory *memory, uint32_t address);

// The host's view of a range that the guest may access in this way, or NULL. NULL also comes, with errno ENOMEM, when
// the host cannot commit it. Asking for ACCESS_WRITE counts as writing the range.
void *memory_span(Memory *memory, uint32_t address, uint64_t size, Access access);

// For loaders and debuggers: these need the range to be mapped, whatever its permissions.
void *memory_span_mapped(Memory *memory, uint32_t address, uint64_t size, bool writing);
bool memory_peek(Memory *memory, uint32_t address, void *to, size_t size);
bool memory_poke(Memory *memory, uint32_t address, const void *from, size_t size);

// Every change to the state of a page, as exec/memory/private.h has it, goes through this.
void memory_set_page(Memory *memory, uint32_t page, unsigned state);
