// Blocks of ops, planned on demand and found by address. One cache serves one mode of the processor.
#pragma once

#include "exec/translate/op.h"
#include "exec/translate/plan.h"
#include "base/address_map.h"

// A block ends with the first packet that has a branch, or after this many.
enum { BLOCK_MAX_PACKETS = 32, BLOCK_MAX_BYTES = BLOCK_MAX_PACKETS * PACKET_MAX_WORDS * 4 };

// It lasts as long as its cache, so links to its head stay good while its ops come and go.
typedef struct Block {
    Op head;           // head.body is NULL unless it is planned; an Origin for each op follows the ops
    uint16_t op_count; //
    uint16_t bytes;    // of guest code
    bool is_paced;     // its exits have ways

    // The compiler's.
    uint8_t level;
    uint8_t region_count; // that it has been part of
    bool has_vectors;
    uint8_t second_chances; // that its guesses have had
    uint32_t *runs_left;    // before its code of the first level gives EXIT_HOT, or NULL
    const void *entry;      // for direct jumps from compiled code, or NULL
    struct Link *links;     // those jumps
    struct Membership *units;
} Block;

static inline const Origin *block_origins(const Block *block) {
    return (const Origin *)(block->head.body + block->op_count);
}

typedef struct BlockCache {
    JumpEntry jumps[JUMP_CACHE_ENTRIES];
    const void **native_jumps;     // compiled code's own jump cache, or NULL
    struct EdgeCounters *counters; // or NULL
    const struct Hook *hook;       // or NULL
    size_t bytes;
    AddressMap blocks; // of pointers to them
} BlockCache;

// With a profile or a hook, each branch follows an ORIGIN_COUNT. Like the next, it gives NULL for lack of memory.
struct Profile;
BlockCache *block_cache_create(struct Profile *profile, const struct Hook *hook);
void block_cache_destroy(BlockCache *cache);

// The block at that address, which is made if it is new, but not planned. There is none at a misaligned address.
Block *block_cache_get(BlockCache *cache, uint32_t address);

// The same if it is planned, or NULL.
Block *block_cache_find(const BlockCache *cache, uint32_t address);

// Visits the planned blocks that have a byte in this range.
void block_cache_visit(BlockCache *cache, uint32_t first, uint32_t last,
                       void (*visit)(void *context, BlockCache *cache, Block *block), void *context);

// Gives a block its ops, which have no handlers yet. False if the host is out of memory, or the TLB does not let the
// thread fetch there.
bool block_plan(BlockCache *cache, const Cpu *cpu, Block *block);
void block_unplan(BlockCache *cache, Block *block);
