// Pointers by 32-bit key.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct HashEntry {
    void *value; // NULL until the caller sets it
    uint32_t key;
    uint32_t used;
} HashEntry;

// Starts as zeros.
typedef struct HashTable {
    HashEntry *entries;
    size_t count, room;
} HashTable;

void *hash_table_get(const HashTable *table, uint32_t key); // or NULL

// Where the key's value is kept, until the next call. NULL if the host is out of memory.
void **hash_table_place(HashTable *table, uint32_t key);

void hash_table_release(HashTable *table);

#define FOR_EACH_ENTRY(entry, table) \
    for (HashEntry *entry = (table)->entries; (table)->room && (entry) < (table)->entries + (table)->room; (entry)++)
