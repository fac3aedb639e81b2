// The optimising compiler is a plug-in, because loading LLVM takes longer than most programs run.
#pragma once

#include "gen/actions.h"
#include "exec/jit/plugin/region.h"

typedef struct LlvmCompiler LlvmCompiler;

// A compiler is used by one thread at a time.
typedef struct Plugin {
    uint64_t fingerprint;
    LlvmCompiler *(*create)(HostLevel level);
    void (*destroy)(LlvmCompiler *compiler);
    // The handler for the heads of the region's entries, or NULL.
    Handler *(*compile)(LlvmCompiler *compiler, const Region *region);
    void (*free_code)(LlvmCompiler *compiler);
} Plugin;

#define PLUGIN_SYMBOL "hexsim_jit_plugin"

// When an allocation of LLVM's fails on a thread of this name, the thread ends there, and its compiler is lost.
#define PLUGIN_THREAD_NAME "hexsim-jit"

// Catches a plug-in left over from another build.
#define PLUGIN_FINGERPRINT \
    ((uint64_t)SCALAR_ACTION_COUNT << 52 ^ (uint64_t)HVX_ACTION_COUNT << 40 ^ sizeof(Cpu) << 20 ^ sizeof(Region))
