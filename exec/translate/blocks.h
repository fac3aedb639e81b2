// Blocks of threaded code, planned on demand and found by address. One cache serves one mode of the processor.
#pragma once

#include "exec/engine.h"
#include "exec/interp/threaded.h"
#include "exec/translate/plan.h"

// A block runs on past branches that may fall through, up to this many packets.
enum { BLOCK_MAX_PACKETS = 32 };

// What an op was made from.
typedef struct Origin {
    uint16_t opcode; // or one of the kinds below
    uint8_t mode;    // Mode
} Origin;
enum { ORIGIN_HEAD = OPCODE_COUNT, ORIGIN_END, ORIGIN_EXIT, ORIGIN_SLOW_PATH, ORIGIN_COUNT };

typedef struct Block {
    struct Block *next; // in its bucket
    uint32_t address;
    uint32_t op_count;
    struct Block *next_reached; // in the cache's list of those first reached by an indirect branch,
    uint32_t reached_from;      // whose packet this is
    uint32_t samples;           // times that a sample has found the thread here
    uint8_t *stitched;          // its native code, if it has any
    bool optimised;             // it is, or will be, an entry of a region
    Op ops[];                   // followed by an Origin for each
} Block;

static inline const Origin *block_origins(const Block *block) { return (const Origin *)(block->ops + block->op_count); }
static inline Block *block_of(Op *first) { return (Block *)((char *)first - offsetof(Block, ops)); }

typedef struct BlockCache BlockCache;
struct Profile;

// With any hot_threshold, blocks start with a head that counts it down. With a profile, each branch follows an
// ORIGIN_COUNT.
BlockCache *block_cache_create(HostLevel level, uint32_t hot_threshold, struct Profile *profile);
void block_cache_destroy(BlockCache *cache);

const JumpEntry *block_cache_jumps(const BlockCache *cache);
size_t block_cache_bytes(const BlockCache *cache);
struct EdgeCounters *block_cache_edge_counters(const BlockCache *cache); // or NULL

Block *block_cache_find(const BlockCache *cache, uint32_t address);

// Finds or plans a block, and puts it in the jump cache. `missed` is the indirect exit that led here, if one did.
// NULL if the host is out of memory, or the TLB does not let the thread fetch there.
Block *block_cache_get(BlockCache *cache, const Cpu *cpu, uint32_t address, const Op *missed);

Block *block_cache_first_reached(const BlockCache *cache);

// Plans the packet at `address` for fast code. False if it is one for the slow path.
bool block_plan_packet(const Cpu *cpu, uint32_t address, Packet *packet, Plan *plan);
