// Pages, and the soft TLB: the tables of them that fast code checks in line.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ADDRESS_SPACE (1ULL << 32)

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS, PAGE_COUNT = 1 << (32 - PAGE_BITS) };

enum {
    CHUNK_PAGES = 64, // committed and admitted together, to keep the slow path rare
    CHUNK_BYTES = CHUNK_PAGES * PAGE_BYTES,
    CHUNK_COUNT = PAGE_COUNT / CHUNK_PAGES,
};

typedef enum Access { ACCESS_NONE = 0, ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_EXECUTE = 4 } Access;

typedef enum Shortage { SHORTAGE_NONE, SHORTAGE_OF_BUDGET, SHORTAGE_OF_HOST } Shortage;

typedef struct Memory Memory;

// Compiled code sends an access whose guard is false here, rather than branch round it. No guest address, even with a
// small offset added in 64 bits, reaches this page.
enum { SCRATCH_PAGE = PAGE_COUNT + 2 };

// Only `rights` is ever set. Compiled code indexes this by the bits of an address that must be zero, and so checks
// alignment and rights at once.
typedef struct Permit {
    int8_t rights, misaligned[7];
} Permit;
enum { PERMIT_READ = -1, PERMIT_NONE, PERMIT_READ_WRITE };

// By virtual page. It is only a cache: the slow path fills it, and clearing an entry is how anything gets to see the
// next access to that page.
typedef struct SoftTlb {
    // What to add to a guest address to get the host's, or 0.
    uintptr_t read[SCRATCH_PAGE + 1];
    uintptr_t write[SCRATCH_PAGE + 1];
    Permit permits[SCRATCH_PAGE + 1]; // follows from those two
    Permit spans[SCRATCH_PAGE + 1];   // what both the page and the next permit
    // For a page that is kept out of `write` only by the code in it: which of its words are code. Otherwise NULL.
    const bool *code_words[PAGE_COUNT];
} SoftTlb;

// Physical memory starts this far past the soft TLB.
enum { FLAT_MEMORY_OFFSET = 64 << 20 };
