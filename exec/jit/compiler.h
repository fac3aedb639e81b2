// Compiles blocks and regions, installs their code, and drops it when a block that it came from goes.
#pragma once

#include "exec/jit/native.h"
#include "exec/jit/options.h"

typedef enum Level {
    LEVEL_INTERPRETED,
    LEVEL_BLOCK,  // alone, with a counter at each exit
    LEVEL_REGION, // with the blocks that those counters lead to
    LEVEL_COUNT,
} Level;

typedef struct Compiler Compiler;

// Whether this build can compile for a host of that level.
bool compiler_exists(HostLevel level);

// NULL if the host refuses the memory.
Compiler *compiler_create(Memory *memory, const EngineOptions *options);
void compiler_destroy(Compiler *compiler);

NativeCode *compiler_code(Compiler *compiler);

// If so, it must be destroyed, with all the caches that it has compiled for.
bool compiler_is_spent(const Compiler *compiler);

// These give false if the host has no memory, or the code is too large.

// The code gives EXIT_HOT after that many runs, or never with 0.
bool compile_block(Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *block, uint32_t hot_threshold);

// Its other blocks need that many more runs to get hot. With 0 there is no profile, and it plans and takes whatever the
// seed's direct branches reach.
bool compile_region(Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *seed, uint32_t hot_threshold);

// The blocks that lose their code are interpreted again, and give EXIT_HOT after that many runs.
void compiler_discard(Compiler *compiler, BlockCache *cache, Block *block, uint32_t hot_threshold);

// Makes compiled code reach the block through its head, whose handler the caller sets.
void compiler_bypass(Compiler *compiler, BlockCache *cache, Block *block);

uint32_t compiler_times_taken(const Compiler *compiler, const Op *exit);
