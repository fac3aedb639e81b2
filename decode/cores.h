// The cores that can be simulated, and the facts in which they differ.
#pragma once

#include "decode/row.h"

typedef struct Core {
    Arch arch;
    char name[4];                 // as options take it: "v60"
    uint8_t number;               // 60
    uint8_t default_vector_bytes; // what compilers build for when they are not told
    uint16_t revision;            // what REV reads
    uint16_t table_base;          // of the configuration table; bases lack their low 16 bits
    uint16_t vtcm_base, vtcm_kilobytes;
} Core;

enum { CORE_COUNT = 12 };
extern const Core cores[CORE_COUNT]; // oldest first

#define FOR_EACH_CORE(core) for (const Core *core = cores; core < cores + CORE_COUNT; core++)

// These two give NULL if there is no such core.
const Core *core_named(const char *name);
const Core *core_numbered(uint64_t number);

// The latest core that is not later than `arch`. The oldest stands in for those before it.
const Core *core_nearest(Arch arch);
