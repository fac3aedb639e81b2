// Decides what is compiled, and when. A block that has run a few times is stitched at once; where samples keep finding
// stitched code, a region is optimised in the background.
#pragma once

#include "exec/translate/blocks.h"

typedef struct Jit Jit;

// NULL with *error set, which for ENGINE_JIT includes having no plug-in.
Jit *jit_create(const EngineOptions *options, const char **error);
void jit_destroy(Jit *jit);
void jit_pause(Jit *jit);

// For block_cache_create.
uint32_t jit_hot_threshold(const Jit *jit);

// Forgets all compiled code, as must be done whenever a block cache goes.
void jit_reset(Jit *jit);
bool jit_is_full(const Jit *jit);

void jit_block_is_warm(Jit *jit, BlockCache *cache, const Cpu *cpu, Block *block);
void jit_exit_is_linked(Jit *jit, const Op *exit);

// Called at even intervals. `unoptimised` says what kind of code was running, on its way to PC.
void jit_sample(Jit *jit, BlockCache *cache, const Cpu *cpu, bool unoptimised);
