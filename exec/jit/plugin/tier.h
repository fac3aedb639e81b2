// Decides what LLVM compiles, and when: the regions around blocks where samples keep finding other code.
#pragma once

#include "exec/jit/plugin/worker.h"

// Starts as zeros, but for the worker's level and ban.
typedef struct LlvmTier {
    Worker worker;
    bool is_eager;
    BlockCache *region_cache; // that of the worker's region, or NULL once it is gone
    bool was_reset;
    unsigned operations; // that have been given to it since then
    unsigned regions, refusals;
    uint64_t last_sample;
    uint64_t waited, wait; // in other code since the last region, and how long that must be
    Block *hottest;
    BlockCache *hottest_cache;
} LlvmTier;

bool llvm_is_usable(const LlvmTier *tier);

// Forgets all its code, as must be done whenever a block cache goes.
void llvm_reset(LlvmTier *tier);
bool llvm_is_full(const LlvmTier *tier);
void llvm_release(LlvmTier *tier);

// `compiler` has compiled blocks for this cache, or is NULL.
void llvm_compile_now(LlvmTier *tier, Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *seed);

// Called at even intervals, with the block that was running if it is one for LLVM.
void llvm_sample(LlvmTier *tier, Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *block);
