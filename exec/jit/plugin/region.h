// A region: the hot packets around a seed, with their plans, edges and profile. It holds all that the optimising
// compiler needs, so that can work on another thread while the guest runs on.
#pragma once

#include "exec/jit/compiler.h"
#include "exec/translate/blocks.h"

enum { REGION_MAX_PACKETS = 1024, REGION_MAX_OPERATIONS = 3072, REGION_MAX_TARGETS = 2048, MAX_BRANCHES = 2 };

typedef struct RegionBranch {
    uint32_t target; // as in the exit op: certain, likely or unknown
    uint64_t taken;
    struct Jump *counted; // for that target, or NULL; the compiler may only use its address
    bool is_timed;        // counting it takes more than adding one
} RegionBranch;

typedef struct RegionPacket {
    uint32_t address, next_address;
    Fuel cost;
    uint64_t runs;
    unsigned first_operation, operation_count;
    RegionBranch branches[MAX_BRANCHES];
    unsigned first_target, target_count; // packets of the region that its indirect branch is known to reach
    bool falls_through, calls, returns, indirect;
    bool is_entry;  // code outside may jump here
    bool is_leader; // it can be reached other than by falling through
} RegionPacket;

typedef struct Region {
    unsigned vector_bytes;
    bool flat;
    bool profiled;  // otherwise its counts mean nothing
    uint64_t flags; // the union of its rows' flags
    unsigned packet_count, operation_count, target_count;
    RegionPacket packets[REGION_MAX_PACKETS]; // in order of address
    uint16_t targets[REGION_MAX_TARGETS];
    Operation operations[REGION_MAX_OPERATIONS];
} Region;

// Follows the counters of a compiler's blocks, or every direct branch if there is none. NULL if there is nothing to
// compile or no memory; otherwise the caller frees it.
Region *region_select(BlockCache *cache, HostLevel level, const Compiler *counted, const Cpu *cpu, Block *seed);

static inline const RegionPacket *region_find(const Region *region, uint32_t address) {
    unsigned low = 0, high = region->packet_count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (region->packets[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < region->packet_count && region->packets[low].address == address ? &region->packets[low] : NULL;
}

// The row of a packet's branch number `index`, or NULL.
static inline const Row *region_branch_row(const Region *region, const RegionPacket *packet, unsigned index) {
    const Operation *operations = &region->operations[packet->first_operation];
    for (unsigned i = 0; i < packet->operation_count; i++)
        if (operation_branches(&operations[i]) && index-- == 0) return operations[i].row;
    return NULL;
}
