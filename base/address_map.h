// A slot for each address where a packet can start, and room for what the slots point to. All of it is freed at once.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAP_LEVEL_BITS = 10, MAP_LEVEL_ENTRIES = 1 << MAP_LEVEL_BITS };

// Starts as zeros but for slot_bytes.
typedef struct AddressMap {
    size_t slot_bytes;
    char **directories[MAP_LEVEL_ENTRIES];
    struct Chunk *chunks;
    size_t room; // in the first chunk
} AddressMap;

// These two give memory that starts as zeros, or NULL if the host has none. Low bits of the address are ignored.
void *address_map_slot(AddressMap *map, uint32_t address);
void *address_map_allocate(AddressMap *map, size_t bytes);

// The slot if it or a neighbour has been asked for, or else NULL.
void *address_map_find(const AddressMap *map, uint32_t address);

// In order of address, over all the slots that have been asked for and some of their neighbours.
void address_map_visit(const AddressMap *map, void (*visit)(void *context, void *slot), void *context);

void address_map_release(AddressMap *map);
