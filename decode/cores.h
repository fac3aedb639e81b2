// The cores that can be simulated, and the facts in which they differ.
#pragma once

#include "decode/row.h"

typedef struct Core {
    Arch arch;
    char name[4];                 // as options take it: "v60"
    uint8_t number;               // 60
    uint8_t default_vector_bytes; // what compilers build for when they are not told
    uint16_t revision;            // what REV reads
    uint8_t threads, hvx_contexts;
    uint16_t tlb_entries;
    uint8_t l1_code_kilobytes, l1_data_kilobytes;
    uint16_t l2_kilobytes;
    uint8_t l2_line_bytes;
    uint16_t table_base; // of the configuration table; bases lack their low 16 bits
    uint16_t trace_base; // of the trace unit
    uint16_t vtcm_base, vtcm_kilobytes;
    uint8_t timer_line; // the L2VIC's line for the QTimer's first frame
} Core;

enum { CORE_COUNT = 12, MAX_HARDWARE_THREADS = 16, MAX_HVX_CONTEXTS = 4, MAX_TLB_ENTRIES = 128 };
extern const Core cores[CORE_COUNT]; // oldest first

#define FOR_EACH_CORE(core) for (const Core *core = cores; core < cores + CORE_COUNT; core++)

// These two give NULL if there is no such core.
const Core *core_named(const char *name);
const Core *core_numbered(uint64_t number);

// The latest core that is not later than `arch`. The oldest stands in for those before it.
const Core *core_nearest(Arch arch);
