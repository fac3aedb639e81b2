// Memory in which the processes of a run leave their counts for the first, which writes the reports. It has no lock,
// since a process may be killed at any moment.
#pragma once

#include "base/allocate.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum PartKind { PART_STATISTICS, PART_COVERAGE, PART_CALLGRIND, PART_KINDS } PartKind;

// What one program did in one process. Each process sees it at the same address.
typedef struct Part {
    struct Part *next;
    Text texts[PART_KINDS];
} Part;

typedef struct SharedCounts {
    _Atomic uint64_t packets;    // that each process has run up to its last turn
    _Atomic uint64_t cycles;     // likewise
    _Atomic unsigned unfinished; // children that have not left all their counts
    Part *_Atomic parts;
    _Atomic size_t used;
    size_t size;
} SharedCounts;

// Must come before the first fork. NULL if the host is out of memory.
SharedCounts *shared_counts_create(bool holds_parts);
void shared_counts_destroy(SharedCounts *shared);

// Copies the texts. False if there is no room.
bool shared_counts_add(SharedCounts *shared, const Text texts[PART_KINDS]);

// Gives children that are just ending a moment to do so. False if any is still unfinished.
bool shared_counts_await(const SharedCounts *shared);
