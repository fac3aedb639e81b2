// Decides what is compiled, and when. A block that has run for a while is compiled alone, and counts its exits; once it
// is hot, it is compiled again in a region.
#pragma once

#include "exec/jit/options.h"
#include "exec/translate/blocks.h"

typedef struct Jit Jit;

Jit *jit_create(Memory *memory, const EngineOptions *options); // NULL if the host is out of memory
void jit_destroy(Jit *jit);

// For interp_block.
uint32_t jit_hot_threshold(const Jit *jit);

// Forgets all compiled code, as must be done whenever a block cache goes.
void jit_reset(Jit *jit);
bool jit_needs_reset(const Jit *jit);

// Drops the code that was made from a block.
void jit_discard(Jit *jit, BlockCache *cache, Block *block);

// Around each run of fast code.
void jit_start(Jit *jit, const BlockCache *cache, Cpu *cpu);
void jit_stop(const Cpu *cpu, BlockExit why);

// For EXIT_UNSTEADY.
void jit_revise(Jit *jit, BlockCache *cache, Cpu *cpu);

// For EXIT_HOT.
void jit_promote(Jit *jit, BlockCache *cache, Cpu *cpu, Block *block);

void jit_add_statistics(const Jit *jit, EngineStatistics *statistics);
