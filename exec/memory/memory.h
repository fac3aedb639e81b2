// Guest memory: 4 GB of pages with permissions, committed on demand, and the maps that fast code checks in line.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS, PAGE_COUNT = 1 << (32 - PAGE_BITS) };

typedef enum Access { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXECUTE = 4 } Access;

// For each page that fast code may touch, what to add to a guest address to get the host's; otherwise 0. It is only
// a cache: the slow path fills it, and clearing an entry is how anything gets to see the next access to that page.
typedef struct SoftTlb {
    uintptr_t read[PAGE_COUNT];
    uintptr_t write[PAGE_COUNT];
} SoftTlb;

typedef struct Memory Memory;

Memory *memory_create(void); // NULL, with errno, when the host refuses the address space
void memory_destroy(Memory *memory);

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
bool memory_peek(Memory *memory, uint32_t address, void *to, size_t size);
bool memory_poke(Memory *memory, uint32_t address, const void *from, size_t size);

// The rest is for the engines.

SoftTlb *memory_soft_tlb(Memory *memory);

// Whether every entry is either 0 or the address FLAT_MEMORY_OFFSET past the map, so that an access need not wait for
// its entry. When that stops being so, the code epoch advances.
bool memory_is_flat(const Memory *memory);
enum { FLAT_MEMORY_OFFSET = 64 << 20 };

// Lets fast code repeat an access that memory_span has just allowed at `physical`, and others like it in the aligned
// `page_bytes` around it, unless a page has to stay watched. Only behind an MMU do the two addresses differ.
void memory_admit(Memory *memory, uint32_t address, uint32_t physical, uint32_t page_bytes, Access access);

// Records that these bytes were translated. Writing or unmapping any such byte advances the code epoch and clears all
// the records, so whoever sees a new epoch must drop every translation. False if the host is out of memory.
bool memory_mark_code(Memory *memory, uint32_t address, uint32_t size);
uint64_t memory_code_epoch(const Memory *memory);
