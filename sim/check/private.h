// What the files of the checker share.
#pragma once

#include "sim/check/options.h"
#include "sim/core/diagnosis.h"
#include "sim/core/monitor.h"
#include "exec/memory/watcher.h"
#include "base/hash_table.h"

#include <string.h>

typedef struct Extent {
    uint32_t address, size;
} Extent;

static inline bool extent_holds(Extent extent, uint32_t address) { return address - extent.address < extent.size; }

// A register's bytes, or those of its shadow. A scalar has the first four.
typedef union Bits {
    uint32_t scalar;
    uint64_t words[MAX_VECTOR_BYTES / sizeof(uint64_t)];
    _Alignas(MAX_VECTOR_BYTES) uint8_t bytes[MAX_VECTOR_BYTES];
} Bits;

enum { SIZE_CLASSES = 80, MAX_ORIGINS = 8 };

// Of blocks, by number. The first leaves first.
typedef struct BlockQueue {
    uint32_t first, last;
    uint64_t bytes;
} BlockQueue;

// With the ledger, all that the heap is.
typedef struct HeapState {
    uint32_t block_count;
    uint32_t unused;             // records of blocks, as a list
    uint32_t free[SIZE_CLASSES]; // likewise, slots that may be given out
    BlockQueue quarantine, large_quarantine;
} HeapState;

typedef struct Checker {
    Monitor monitor;
    Machine *machine;
    CheckOptions options;
    MemoryWatcher watcher;
    const SoftTlb *soft_tlb; // the guest's
    HeapState heap;
    bool lacks_memory; // the host does, so the run ends with the packet

    // What is known of the program's code. It holds at any time, so it is in no snapshot.
    unsigned images_seen;
    HashTable replacements; // by address
    HashTable roundings;    // the verdict on each packet that has rounded an address
    struct Traces *traces;

    struct Suppressions *suppressions;
    HashTable verdicts; // on findings that have not stopped the run
    Diagnosis finding;  // the latest
    Findings findings;
    int counting_process;
    struct {
        uint64_t packet;
        uint32_t address;
        bool is_set;
    } excused; // the packet at which the run last stopped, which runs when it is tried again

    // The packet at hand.
    Cpu *cpu;
    uint64_t packets_of_others;
    uint32_t pc;
    int insn;     // its index in the packet, or -1
    bool is_fast; // so a finding only sends it to the slow path
    struct Workshop *workshop;
    struct Progress *progress;
    Extent origins[MAX_ORIGINS];
    unsigned origin_count;
    struct {
        bool is_watched, is_found, is_load;
        uint32_t address;
    } stray; // an access to forbidden bytes by the system or by DMA
} Checker;

static inline bool checks(const Checker *checker, unsigned any) { return checker->options.checks & any; }
