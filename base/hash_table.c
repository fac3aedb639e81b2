#include "base/hash_table.h"

#include <stdbool.h>
#include <stdlib.h>

enum { FIRST_ROOM = 64 };

// The key's entry, or the free one that it would take. The room is a power of two.
static HashEntry *find(const HashTable *table, uint32_t key) {
    const uint32_t golden_ratio = 0x9e3779b9;
    size_t index = (uint64_t)(key * golden_ratio) * table->room >> 32;
    while (table->entries[index].used && table->entries[index].key != key) index = (index + 1) & (table->room - 1);
    return &table->entries[index];
}

void *hash_table_get(const HashTable *table, uint32_t key) { return table->room ? find(table, key)->value : NULL; }

static bool grow(HashTable *table) {
    HashTable larger = {.count = table->count, .room = table->room ? 4 * table->room : FIRST_ROOM};
    larger.entries = calloc(larger.room, sizeof(HashEntry));
    if (!larger.entries) return false;
    FOR_EACH_ENTRY(entry, table)
        if (entry->used) *find(&larger, entry->key) = *entry;
    free(table->entries);
    *table = larger;
    return true;
}

void **hash_table_place(HashTable *table, uint32_t key) {
    HashEntry *entry = table->room ? find(table, key) : NULL;
    if (entry && entry->used) return &entry->value;
    if (3 * table->count >= 2 * table->room && !grow(table)) return NULL;
    entry = find(table, key);
    *entry = (HashEntry){.key = key, .used = true};
    table->count++;
    return &entry->value;
}

void hash_table_release(HashTable *table) {
    free(table->entries);
    *table = (HashTable){0};
}
