// The pages of a Linux process, with what the kernel would know about each.
#pragma once

#include "sim/linux/process.h"

// The last page is never given out, since its addresses look like errors.
#define ADDRESS_LIMIT ((1ULL << 32) - LINUX_PAGE)

enum { SAVED_VECTORS_BYTES = 16 << 20 }; // from Process.saved_vectors on

static inline uint8_t *page_kind(const Machine *machine, uint32_t address) {
    return &process_of(machine)->pages[address >> LINUX_PAGE_BITS];
}

// The lowest place in the mapping area with that much room, or 0.
uint32_t find_free_range(Machine *machine, uint64_t size);
bool range_is_free(const Machine *machine, uint32_t address, uint64_t size);
bool range_is_mapped(const Machine *machine, uint32_t address, uint64_t size);
bool range_has_kind(const Machine *machine, uint32_t address, uint64_t size, unsigned kind); // in any page

// These take whole pages, Access bits and PAGE_ bits.
void map_pages(Machine *machine, uint32_t address, uint64_t size, unsigned permissions, unsigned kind);
void unmap_pages(Machine *machine, uint32_t address, uint64_t size);
void set_page_permissions(Machine *machine, uint32_t address, uint64_t size, unsigned permissions);
unsigned page_permissions(const Machine *machine, uint32_t address);

// Whether the guest's RLIMIT_AS and RLIMIT_DATA allow the range to become such pages.
bool limits_allow_pages(const Machine *machine, uint32_t address, uint64_t size, unsigned permissions, unsigned kind);

// Programs set RLIMIT_DATA to 0 to turn off brk alone.
bool limits_bar_break(const Process *process);
