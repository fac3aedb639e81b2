#include "base/address_map.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 16 };

typedef struct Chunk {
    struct Chunk *next;
    char bytes[CHUNK_BYTES];
} Chunk;

void *address_map_allocate(AddressMap *map, size_t bytes) {
    bytes += -bytes % _Alignof(Chunk);
    if (bytes > map->room) {
        Chunk *chunk = calloc(1, sizeof *chunk);
        if (!chunk) return NULL;
        chunk->next = map->chunks;
        map->chunks = chunk;
        map->room = CHUNK_BYTES;
    }
    map->room -= bytes;
    return map->chunks->bytes + map->room;
}

void *address_map_slot(AddressMap *map, uint32_t address) {
    uint32_t word = address / 4;
    char ***directory = &map->directories[word >> 2 * MAP_LEVEL_BITS];
    if (!*directory) *directory = (char **)address_map_allocate(map, MAP_LEVEL_ENTRIES * sizeof(char *));
    if (!*directory) return NULL;
    char **slots = &(*directory)[(word >> MAP_LEVEL_BITS) % MAP_LEVEL_ENTRIES];
    if (!*slots) *slots = address_map_allocate(map, MAP_LEVEL_ENTRIES * map->slot_bytes);
    return *slots ? *slots + word % MAP_LEVEL_ENTRIES * map->slot_bytes : NULL;
}

void *address_map_find(const AddressMap *map, uint32_t address) {
    uint32_t word = address / 4;
    char **directory = map->directories[word >> 2 * MAP_LEVEL_BITS];
    char *slots = directory ? directory[(word >> MAP_LEVEL_BITS) % MAP_LEVEL_ENTRIES] : NULL;
    return slots ? slots + word % MAP_LEVEL_ENTRIES * map->slot_bytes : NULL;
}

void address_map_visit(const AddressMap *map, void (*visit)(void *context, void *slot), void *context) {
    for (unsigned i = 0; i < MAP_LEVEL_ENTRIES; i++)
        for (unsigned j = 0; map->directories[i] && j < MAP_LEVEL_ENTRIES; j++)
            for (unsigned k = 0; map->directories[i][j] && k < MAP_LEVEL_ENTRIES; k++)
                visit(context, map->directories[i][j] + k * map->slot_bytes);
}

void address_map_release(AddressMap *map) {
    for (Chunk *chunk = map->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}
