// The interpreter: it gives the ops of a block their handlers.
#pragma once

#include "exec/translate/blocks.h"
#include "base/host_level.h"

// Finds or plans a block, and puts it in the jump cache. A new one gives EXIT_HOT after that many runs. NULL as for
// block_plan.
Block *interp_block(BlockCache *cache, const Cpu *cpu, uint32_t address, HostLevel level, uint32_t hot_threshold);

// Drops its ops. It is planned again when it is next reached.
void interp_discard(BlockCache *cache, Block *block);

// The handler that runs just this op.
Handler *interp_handler(Origin origin, HostLevel level, unsigned vector_bytes);

// Runs one block, or no more of it than that many packets. Cpu.runner.fuel must have run out, so that nothing follows.
BlockExit interp_run_part(Cpu *cpu, Block *block, unsigned packets, const SoftTlb *map);
