// Decides what is compiled, and when. A block that has run for a while is compiled alone, and counts its exits; once it
// is hot, it is compiled again in a region. Long-running vector code goes on to LLVM.
#pragma once

#include "exec/jit/options.h"
#include "exec/translate/blocks.h"

typedef struct Jit Jit;

// NULL with *error set, which for ENGINE_JIT includes having no plug-in.
Jit *jit_create(Memory *memory, const EngineOptions *options, const char **error);
void jit_destroy(Jit *jit);
void jit_pause(Jit *jit);

// For interp_block.
uint32_t jit_hot_threshold(const Jit *jit);

// Forgets all compiled code, as must be done whenever a block cache goes.
void jit_reset(Jit *jit);
bool jit_needs_reset(const Jit *jit);

// Drops the code that was made from a block. That is not possible while LLVM has any.
bool jit_can_discard(const Jit *jit);
void jit_discard(Jit *jit, BlockCache *cache, Block *block);

// Around each run of fast code.
void jit_start(Jit *jit, const BlockCache *cache, Cpu *cpu);
void jit_stop(const Cpu *cpu, BlockExit why);

// For EXIT_UNSTEADY.
void jit_revise(Jit *jit, BlockCache *cache, Cpu *cpu);

// For EXIT_HOT.
void jit_promote(Jit *jit, BlockCache *cache, Cpu *cpu, Block *block);

// Called at even intervals. `in_llvm` says what kind of code was running, on its way to PC.
void jit_sample(Jit *jit, BlockCache *cache, const Cpu *cpu, bool in_llvm);

void jit_add_statistics(const Jit *jit, EngineStatistics *statistics);
