// Blocks of threaded code, planned on demand and found by address. One cache serves one mode of the processor.
#pragma once

#include "exec/engine.h"
#include "exec/threaded.h"

// A block runs on past branches that may fall through, up to this many packets.
enum { BLOCK_MAX_PACKETS = 32 };

typedef struct Block {
    struct Block *next; // in its bucket
    uint32_t address;
    uint32_t op_count;
    Op ops[];
} Block;

typedef struct BlockCache BlockCache;

BlockCache *block_cache_create(HostLevel level);
void block_cache_destroy(BlockCache *cache);

const JumpEntry *block_cache_jumps(const BlockCache *cache);
size_t block_cache_bytes(const BlockCache *cache);

// The block at the thread's PC, which also goes into the jump cache. NULL if the host is out of memory.
Block *block_cache_get(BlockCache *cache, const Cpu *cpu);
