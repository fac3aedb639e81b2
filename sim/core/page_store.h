// Copies of one memory at different times. They share every page that is the same, so a copy costs what has changed.
#pragma once

#include "exec/memory/memory.h"
#include "base/failure.h"

typedef struct PageStore PageStore;
typedef struct MemoryCopy MemoryCopy;

// `blank` is what untouched memory holds. NULL if the host is out of memory.
PageStore *page_store_open(Memory *memory, uint8_t blank);

// For when the memory goes. Copies can then only be released.
void page_store_close(PageStore *store);

size_t page_store_bytes(const PageStore *store); // that all its copies take together

MemoryCopy *page_store_save(PageStore *store, Failure *failure); // NULL on failure
bool page_store_holds(const PageStore *store, const MemoryCopy *copy);
bool page_store_restore(MemoryCopy *copy); // false if the host is out of memory
void page_store_release(MemoryCopy *copy);
