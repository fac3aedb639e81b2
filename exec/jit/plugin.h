// The optimising compiler is a plug-in, because loading LLVM takes longer than most programs run.
#pragma once

#include "gen/actions.h"
#include "exec/jit/region.h"

typedef struct Compiler Compiler;

// A compiler is used by one thread at a time.
typedef struct Plugin {
    uint64_t fingerprint;
    Compiler *(*create)(HostLevel level);
    void (*destroy)(Compiler *compiler);
    // The handler for the heads of the region's entries, or NULL.
    Handler *(*compile)(Compiler *compiler, const Region *region);
    void (*free_code)(Compiler *compiler);
} Plugin;

#define PLUGIN_SYMBOL "hexsim_jit_plugin"

// When an allocation of LLVM's fails on a thread of this name, the thread ends there, and its compiler is lost.
#define PLUGIN_THREAD_NAME "hexsim-jit"

// Catches a plug-in left over from another build.
#define PLUGIN_FINGERPRINT \
    ((uint64_t)SCALAR_ACTION_COUNT << 52 ^ (uint64_t)HVX_ACTION_COUNT << 40 ^ sizeof(Cpu) << 20 ^ sizeof(Region))
