// Arrays whose entries each start with a 32-bit address.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint32_t entry_address(const void *entry) { return *(const uint32_t *)entry; }

// For qsort.
static inline int compare_addresses(const void *a, const void *b) {
    return (entry_address(a) > entry_address(b)) - (entry_address(a) < entry_address(b));
}

// In a sorted table. NULL if all of it lies above the address.
static inline const void *last_at_or_before(const void *table, size_t count, size_t entry_size, uint32_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (entry_address((const char *)table + middle * entry_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (const char *)table + (low - 1) * entry_size : NULL;
}
