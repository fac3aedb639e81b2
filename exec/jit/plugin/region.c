#include "exec/jit/plugin/region.h"

#include "exec/interp/interp.h"
#include "exec/profile/edge_counters.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>

enum {
    UNPROFILED_PACKETS = 96, // without a profile, most of a larger region would be cold
    QUICKLY_COMPILED = 600,  // operations; a larger region leaves its lukewarm paths out
    MAX_CANDIDATES = 256,
    MAX_BLOCKS = 56, // LLVM takes seconds over sprawling code, and then does no better than our own compiler
};

typedef struct Candidate {
    Block *block;
    uint64_t weight;
    bool visited;
} Candidate;

typedef struct Selector {
    BlockCache *cache;
    HostLevel level;
    const Compiler *counted;
    const Cpu *cpu;
    Region *region;
    uint64_t threshold; // a path that has run less often stays out
    unsigned candidate_count;
    Candidate candidates[MAX_CANDIDATES];
} Selector;

static bool is_exit(const Block *block, unsigned index) { return block_origins(block)[index].opcode == ORIGIN_EXIT; }

static uint64_t times_taken(const Selector *selector, const Op *exit) {
    return selector->counted ? compiler_times_taken(selector->counted, exit) : 1;
}

static uint64_t times_run(const Selector *selector, const Block *block) {
    uint64_t runs = !selector->counted;
    for (unsigned i = 0; i < block->op_count; i++)
        if (is_exit(block, i)) runs += times_taken(selector, &block->head.body[i]);
    return runs;
}

static void propose(Selector *selector, Block *block, uint64_t weight) {
    if (!block || weight < selector->threshold || (!selector->counted && block->given_to_llvm)) return;
    Candidate *candidate = selector->candidates, *end = candidate + selector->candidate_count;
    while (candidate < end && candidate->block != block) candidate++;
    if (candidate < end)
        candidate->weight += weight;
    else if (selector->candidate_count < MAX_CANDIDATES)
        selector->candidates[selector->candidate_count++] = (Candidate){block, weight, false};
}

static void propose_address(Selector *selector, uint32_t address, uint64_t weight) {
    BlockCache *cache = selector->cache;
    propose(selector,
            selector->counted ? block_cache_find(cache, address)
                              : interp_block(cache, selector->cpu, address, selector->level, 0),
            weight);
}

static void propose_successors(Selector *selector, const RegionPacket *packet, const Row *branch, const Op *exit) {
    uint64_t taken = times_taken(selector, exit);
    if (taken < selector->threshold) return;
    if (branch->flags & ROW_CALL) propose_address(selector, packet->next_address, taken);
    if (branch->flags & (ROW_DIRECT | ROW_HIDDEN)) propose_address(selector, exit->target, taken);
}

static void describe_branches(RegionPacket *added, const Packet *packet) {
    added->falls_through = true;
    FOR_EACH_INSN(insn, packet) {
        if (!insn_is(insn, ROW_BRANCH)) continue;
        added->falls_through &= insn_is(insn, ROW_CONDITIONAL);
        added->calls |= insn_is(insn, ROW_CALL);
        added->indirect |= !insn_is(insn, ROW_DIRECT | ROW_HIDDEN);
        added->returns |= row_returns(insn->row, insn->reg);
    }
}

// Its code neither keeps the counters up to date, nor expects the rounding mode to change under it.
static bool suits_llvm(const Plan *plan) {
    for (unsigned i = 0; i < plan->count; i++)
        if (plan->operations[i].row == &isa_rows[OP_write_usr]) return false;
    return !plan->counter;
}

// The region's packet at this address, which is added if it is new and there is room.
static RegionPacket *include(Selector *selector, uint32_t address) {
    Region *region = selector->region;
    RegionPacket *at = (RegionPacket *)region_find(region, address);
    if (at) return at;
    Packet packet;
    Plan plan;
    if (region->packet_count == (selector->counted ? REGION_MAX_PACKETS : UNPROFILED_PACKETS) ||
        !block_plan_packet(selector->cpu, address, &packet, &plan) || !suits_llvm(&plan) ||
        region->operation_count + plan.count > REGION_MAX_OPERATIONS)
        return NULL;
    for (at = &region->packets[region->packet_count++]; at > region->packets && at[-1].address > address; at--)
        *at = at[-1];
    *at = (RegionPacket){
        .address = address,
        .next_address = packet_next_address(&packet),
        .cost = fuel_cost(1, packet.encoded_count, packet.hvx_count),
        .first_operation = region->operation_count,
        .operation_count = plan.count,
    };
    describe_branches(at, &packet);
    memcpy(&region->operations[region->operation_count], plan.operations, plan.count * sizeof(Operation));
    region->operation_count += plan.count;
    region->flags |= packet.flags;
    return at;
}

// Takes in a block's packets for as long as they are hot. Blocks overlap, so their counts add up.
static void visit(Selector *selector, const Block *block) {
    uint64_t runs = times_run(selector, block);
    uint32_t address = block->head.address, last = block->op_count - 1;
    for (unsigned i = 0; runs >= selector->threshold;) {
        while (i < block->op_count && !is_exit(block, i)) i++;
        if (i < block->op_count && block_origins(block)[i - 1].opcode == ORIGIN_END &&
            block->head.body[i].target == address) {
            propose_address(selector, address, runs);
            return;
        }
        // The block may end at a packet that could not be planned then, but can now.
        if (block_origins(block)[last].opcode == ORIGIN_SLOW_PATH && block->head.body[last].packet == address) return;
        RegionPacket *packet = include(selector, address);
        if (!packet) return;
        packet->runs += runs;
        const Row *branch;
        for (unsigned n = 0; (branch = region_branch_row(selector->region, packet, n)); n++, i++) {
            while (!is_exit(block, i)) i++;
            const Op *exit = &block->head.body[i];
            packet->branches[n].target = exit->target;
            if (i >= 2 && block_origins(block)[i - 2].opcode == ORIGIN_COUNT) {
                packet->branches[n].counted = exit[-2].jump;
                packet->branches[n].is_timed = exit[-2].jump->kind != EDGE_JUMP;
            }
            packet->branches[n].taken += times_taken(selector, exit);
            runs -= times_taken(selector, exit);
            propose_successors(selector, packet, branch, exit);
        }
        if (!packet->falls_through) return;
        address = packet->next_address;
    }
}

static Candidate *hottest_unvisited(Selector *selector) {
    Candidate *hottest = NULL;
    for (Candidate *candidate = selector->candidates; candidate < selector->candidates + selector->candidate_count;
         candidate++)
        if (!candidate->visited && (!hottest || candidate->weight > hottest->weight)) hottest = candidate;
    return hottest;
}

// Whether the function at `address` can leave through `exit` without leaving the region, calls apart.
static bool reaches(const Region *region, uint32_t address, const RegionPacket *exit, bool *seen) {
    for (const RegionPacket *packet; (packet = region_find(region, address)) && !seen[packet - region->packets];) {
        seen[packet - region->packets] = true;
        if (packet == exit) return true;
        const Row *branch;
        for (unsigned n = 0; (branch = region_branch_row(region, packet, n)); n++)
            if ((branch->flags & (ROW_DIRECT | ROW_CALL)) == ROW_DIRECT &&
                reaches(region, packet->branches[n].target, exit, seen))
                return true;
        for (unsigned i = 0; i < packet->target_count && !packet->calls && !packet->returns; i++)
            if (reaches(region, region->packets[region->targets[packet->first_target + i]].address, exit, seen))
                return true;
        if (!packet->falls_through && !packet->calls) break;
        address = packet->next_address;
    }
    return false;
}

static void add_target(Region *region, RegionPacket *packet, uint32_t address) {
    const RegionPacket *target = region_find(region, address);
    if (!target || region->target_count == REGION_MAX_TARGETS) return;
    for (unsigned i = packet->first_target; i < region->target_count; i++)
        if (region->targets[i] == target - region->packets) return;
    region->targets[region->target_count++] = (uint16_t)(target - region->packets);
    packet->target_count++;
}

static void find_targets(const Selector *selector, RegionPacket *packet) {
    Region *region = selector->region;
    packet->first_target = region->target_count;
    for (const RegionPacket *call = region->packets; packet->returns && call < region->packets + region->packet_count;
         call++) {
        if (!call->calls) continue;
        bool seen[REGION_MAX_PACKETS] = {0}, found = false;
        for (unsigned n = 0; !call->indirect && region_branch_row(region, call, n); n++)
            found |= reaches(region, call->branches[n].target, packet, seen);
        for (unsigned i = 0; i < call->target_count; i++)
            found |= reaches(region, region->packets[region->targets[call->first_target + i]].address, packet, seen);
        if (found) add_target(region, packet, call->next_address);
    }
}

static void mark(Region *region, uint32_t address, bool entry) {
    RegionPacket *packet = (RegionPacket *)region_find(region, address);
    if (packet) packet->is_leader = true, packet->is_entry |= entry;
}

// Code comes in at the heads of loops, where slices end, and where calls begin and return.
static void mark_leaders(Region *region) {
    for (const RegionPacket *packet = region->packets; packet < region->packets + region->packet_count; packet++) {
        const Row *branch;
        for (unsigned n = 0; (branch = region_branch_row(region, packet, n)); n++) {
            uint32_t target = packet->branches[n].target;
            if (branch->flags & (ROW_DIRECT | ROW_HIDDEN)) mark(region, target, target <= packet->address);
        }
        for (unsigned i = 0; i < packet->target_count; i++)
            mark(region, region->packets[region->targets[packet->first_target + i]].address, true);
        if (packet->calls) mark(region, packet->next_address, true);
        // A jump into the middle of a packet makes two that end at the same place, and code can wrap around.
        if (packet + 1 == region->packets + region->packet_count || packet[1].address != packet->next_address)
            mark(region, packet->next_address, false);
    }
}

// False if the hot paths do not fit in a region.
static bool grow(Selector *selector, Block *seed, unsigned cold_ratio) {
    memset(selector->region, 0, offsetof(Region, packets));
    selector->threshold = 1 + times_run(selector, seed) / cold_ratio;
    selector->candidates[0] = (Candidate){.block = seed};
    selector->candidate_count = 1;
    unsigned visits = 0;
    for (Candidate *next; (next = hottest_unvisited(selector)); next->visited = true) {
        if (++visits > MAX_BLOCKS) return !selector->counted;
        visit(selector, next->block);
    }
    return true;
}

static bool grow_to_fit(Selector *selector, Block *seed) {
    if (grow(selector, seed, 1024) && selector->region->operation_count <= QUICKLY_COMPILED) return true;
    return grow(selector, seed, 48);
}

// Whether control will soon come in at the head of a loop around the seed. An entry in its middle would cost a copy.
static bool is_inside_new_loop(const Selector *selector, const RegionPacket *seed) {
    const Region *region = selector->region;
    for (const RegionPacket *packet = seed; packet < region->packets + region->packet_count; packet++) {
        const RegionBranch *back = packet->branches;
        if (!back->taken || back->target >= seed->address || 2 * back->taken < seed->runs) continue;
        const RegionPacket *head = region_find(region, back->target);
        const Block *block = block_cache_find(selector->cache, back->target);
        if (head && head->is_entry && block && !block->given_to_llvm) return true;
    }
    return false;
}

static void connect(Selector *selector, const Block *seed) {
    Region *region = selector->region;
    for (int returns = 0; returns <= 1; returns++) // finding where returns go needs the other targets
        for (RegionPacket *packet = region->packets; packet < region->packets + region->packet_count; packet++)
            if (packet->indirect && packet->returns == returns) find_targets(selector, packet);
    mark_leaders(region);
    if (!selector->counted || !is_inside_new_loop(selector, region_find(region, seed->head.address)))
        mark(region, seed->head.address, true);
    region->vector_bytes = selector->cpu->vector_bytes;
    region->profiled = selector->counted;
    region->flat = memory_is_flat(selector->cpu->memory);
}

Region *region_select(BlockCache *cache, HostLevel level, const Compiler *counted, const Cpu *cpu, Block *seed) {
    Region *region = malloc(sizeof *region);
    Selector selector = {.cache = cache, .level = level, .counted = counted, .cpu = cpu, .region = region};
    if (region && grow_to_fit(&selector, seed) && region_find(region, seed->head.address)) {
        connect(&selector, seed);
        return region;
    }
    free(region);
    return NULL;
}
