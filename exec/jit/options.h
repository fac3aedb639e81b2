// What can be asked of the compiler, and what it says that it did.
#pragma once

#include "base/host_level.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum EngineKind { ENGINE_AUTO, ENGINE_REFERENCE, ENGINE_INTERP, ENGINE_JIT } EngineKind;

typedef struct EngineOptions {
    EngineKind kind;
    HostLevel level;      // at most host_best_level()
    bool compile_at_once; // ENGINE_AUTO does not wait for code to get warm
    bool avoids_pext;     // as it does anyway on a host where that is slow
    bool without_regions;
} EngineOptions;

typedef struct EngineStatistics {
    uint64_t fast_packets;     // that did not take the slow path
    uint64_t compiled_packets; // those of them that ran in the compiler's code
    unsigned blocks, regions;  // that it has compiled
    unsigned stretches;        // of vector code, in those regions
    unsigned spills;           // of values that no slot of the Cpu could take
    unsigned vector_spills;
} EngineStatistics;
