// Copies of one memory at different times. They share every page that is the same, so a copy costs what has changed.
#pragma once

#include "loader/failure.h"
#include "exec/memory.h"

typedef struct Archive Archive;
typedef struct MemoryCopy MemoryCopy;

// `blank` is what untouched memory holds. NULL if the host is out of memory.
Archive *archive_open(Memory *memory, uint8_t blank);

// For when the memory goes. Copies can then only be released.
void archive_close(Archive *archive);

size_t archive_bytes(const Archive *archive); // that all its copies take together

MemoryCopy *archive_save(Archive *archive, Failure *failure); // NULL on failure
bool archive_holds(const Archive *archive, const MemoryCopy *copy);
bool archive_restore(MemoryCopy *copy); // false if the host is out of memory
void archive_release(MemoryCopy *copy);
