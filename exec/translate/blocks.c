#include "exec/translate/blocks.h"

#include "exec/interp/fused.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/mmu.h"
#include "exec/profile/edge_counters.h"
#include "exec/translate/operations.h"

#include <stdlib.h>

enum { FIRST_BUCKET_COUNT = 1 << 9, BLOCK_MAX_OPS = 256 };

struct BlockCache {
    JumpEntry jumps[JUMP_CACHE_ENTRIES];
    HostLevel level;
    uint32_t hot_threshold;
    EdgeCounters *flow;
    Block *first_reached;
    Block **buckets;
    size_t bucket_count, block_count, bytes;
};

BlockCache *block_cache_create(HostLevel level, uint32_t hot_threshold, Profile *profile) {
    BlockCache *cache = calloc(1, sizeof *cache);
    Block **buckets = calloc(FIRST_BUCKET_COUNT, sizeof(Block *));
    EdgeCounters *flow = profile ? edge_counters_create(profile) : NULL;
    if (!cache || !buckets || (profile && !flow)) {
        edge_counters_destroy(flow);
        free(cache);
        free(buckets);
        return NULL;
    }
    cache->jumps[0].address = 4; // an empty entry must not match, and 0 is an address like any other
    cache->level = level;
    cache->hot_threshold = hot_threshold;
    cache->flow = flow;
    cache->buckets = buckets;
    cache->bucket_count = FIRST_BUCKET_COUNT;
    return cache;
}

void block_cache_destroy(BlockCache *cache) {
    if (!cache) return;
    for (size_t i = 0; i < cache->bucket_count; i++) {
        for (Block *block = cache->buckets[i], *next; block; block = next) {
            next = block->next;
            free(block);
        }
    }
    edge_counters_destroy(cache->flow);
    free(cache->buckets);
    free(cache);
}

const JumpEntry *block_cache_jumps(const BlockCache *cache) { return cache->jumps; }
size_t block_cache_bytes(const BlockCache *cache) { return cache->bytes; }
EdgeCounters *block_cache_edge_counters(const BlockCache *cache) { return cache->flow; }

typedef struct Builder {
    const Cpu *cpu;
    HostLevel level;
    EdgeCounters *flow;
    Op position; // the packet being added, and the counts before it
    uint32_t loop_start[2];
    unsigned count;
    Op ops[BLOCK_MAX_OPS];
    Origin origins[BLOCK_MAX_OPS];
} Builder;

static Op *add_op(Builder *builder, Op op, Handler *run, Origin origin) {
    op.run = run;
    builder->origins[builder->count] = origin;
    builder->ops[builder->count] = op;
    return &builder->ops[builder->count++];
}

static void add_exit(Builder *builder, Fuel packet_cost, uint32_t target) {
    const Op *at = &builder->position;
    Fuel cost = fuel_cost(at->packets, at->instructions, at->hvx_instructions) + packet_cost;
    add_op(builder, (Op){.cost = cost, .target = target}, run_unlinked, (Origin){.opcode = ORIGIN_EXIT});
}

// As in an exit op.
static uint32_t expected_target(const Builder *builder, const Operation *branch) {
    const Row *row = branch->row;
    if (row->flags & ROW_HIDDEN) return builder->loop_start[row == &isa_rows[OP_endloop1]];
    return row->flags & ROW_DIRECT ? branch->imm[0] : NO_ADDRESS;
}

// False if control cannot reach the next packet.
static bool add_packet(Builder *builder, const Packet *packet, const Plan *plan) {
    bool falls_through = true;
    unsigned branches = 0;
    if (builder->flow) edge_counters_add_packet(builder->flow, packet);
    for (const Operation *operation = plan->operations; operation < plan->operations + plan->count; operation++) {
        const Row *row = operation->row;
        if (builder->flow && operation_branches(operation))
            add_op(builder,
                   edge_counters_branch_op(builder->flow, packet, branches++, expected_target(builder, operation)),
                   run_counted_branch, (Origin){.opcode = ORIGIN_COUNT});
        Handler *run = threaded_handler(row, operation->mode, builder->level, builder->cpu->vector_bytes);
        Op *op = add_op(builder, builder->position, run, (Origin){(uint16_t)(row - isa_rows), operation->mode});
        memcpy(op->slot, operation->slot, sizeof op->slot);
        memcpy(op->imm, operation->imm, sizeof op->imm);
        if (!operation_branches(operation)) continue;
        add_exit(builder, fuel_cost(1, packet->encoded_count, packet->hvx_count), expected_target(builder, operation));
        falls_through &= !!(row->flags & ROW_CONDITIONAL);
    }
    builder->position.packet = packet_next_address(packet);
    builder->position.packets++;
    builder->position.instructions += packet->encoded_count;
    builder->position.hvx_instructions += packet->hvx_count;
    return falls_through;
}

static void note_loops(Builder *builder, const Packet *packet) {
    FOR_EACH_INSN(insn, packet) {
        if (insn->row->unit != UNIT_CR || insn->row->operands[0].kind != OPERAND_RELATIVE) continue;
        builder->loop_start[memchr(insn->reg, REG_SA1, insn->row->reg_count) != NULL] = insn->imm[0];
    }
}

bool block_plan_packet(const Cpu *cpu, uint32_t address, Packet *packet, Plan *plan) {
    Event unused;
    const DebugFilter *filter = memory_debug_filter(cpu->memory);
    return cpu_fetch(cpu, address, packet, &unused) && (cpu->hvx_enabled || !(packet->flags & ROW_HVX)) &&
           !(filter && filter->bars_packet(filter->context, packet)) && plan_packet(plan, packet) &&
           mmu_mark_code(cpu, address, 4 * packet->word_count);
}

// Such a packet may become plannable within the epoch, so no block may leave it to the slow path for good.
static bool awaits_refill(const Cpu *cpu, uint32_t address) {
    Packet packet;
    Event event;
    return mmu_view(cpu) && !cpu_fetch(cpu, address, &packet, &event) && cause_is_of_fetch(event.cause);
}

static void add_packets(Builder *builder) {
    Packet packet;
    Plan plan;
    do {
        if (!block_plan_packet(builder->cpu, builder->position.packet, &packet, &plan)) {
            if (awaits_refill(builder->cpu, builder->position.packet)) break;
            add_op(builder, builder->position, run_slow_path, (Origin){.opcode = ORIGIN_SLOW_PATH});
            return;
        }
        if (!add_packet(builder, &packet, &plan)) return;
        note_loops(builder, &packet);
    } while (builder->position.packets < BLOCK_MAX_PACKETS && builder->count + PLAN_MAX_OPERATIONS + 6 < BLOCK_MAX_OPS);
    add_op(builder, (Op){0}, run_exit, (Origin){.opcode = ORIGIN_END});
    add_exit(builder, 0, builder->position.packet);
}

static void fuse_pairs(Builder *builder) {
    for (unsigned i = 0; i + 1 < builder->count; i++) {
        unsigned next = i + 1 + (builder->origins[i + 1].opcode == ORIGIN_EXIT);
        Handler *both = next < builder->count ? fused_handler(builder->origins[i], builder->origins[next]) : NULL;
        if (both) builder->ops[i].run = both, i = next;
    }
}

static Block *build_block(BlockCache *cache, const Cpu *cpu, uint32_t address) {
    Builder builder; // its ops are set as they are added
    memset(&builder, 0, offsetof(Builder, ops));
    builder.cpu = cpu;
    builder.level = cache->level;
    builder.flow = cache->flow;
    builder.position.packet = address;
    builder.loop_start[0] = cpu->reg[REG_SA0];
    builder.loop_start[1] = cpu->reg[REG_SA1];
    if (cache->hot_threshold)
        add_op(&builder, (Op){.address = address, .hot_threshold = cache->hot_threshold}, run_head,
               (Origin){.opcode = ORIGIN_HEAD});
    add_packets(&builder);
    if (cache->level >= FUSED_LEVEL && !cache->flow) fuse_pairs(&builder); // a counted branch must run alone

    size_t size = sizeof(Block) + builder.count * (sizeof(Op) + sizeof(Origin));
    Block *block = malloc(size);
    if (!block) return NULL;
    *block = (Block){.address = address, .op_count = builder.count};
    memcpy(block->ops, builder.ops, builder.count * sizeof(Op));
    memcpy(block->ops + builder.count, builder.origins, builder.count * sizeof(Origin));
    for (Op *op = block->ops; op < block->ops + block->op_count; op++)
        if (op->run == run_unlinked) op->link = op;
    cache->bytes += size;
    return block;
}

static Block **bucket_of(const BlockCache *cache, uint32_t address) {
    return &cache->buckets[address / 4 & (cache->bucket_count - 1)];
}

static void insert(BlockCache *cache, Block *block) {
    block->next = *bucket_of(cache, block->address);
    *bucket_of(cache, block->address) = block;
}

static void grow(BlockCache *cache) {
    Block **old = cache->buckets, **larger = calloc(4 * cache->bucket_count, sizeof(Block *));
    if (!larger) return;
    cache->buckets = larger;
    cache->bucket_count *= 4;
    for (size_t i = 0; i < cache->bucket_count / 4; i++) {
        for (Block *block = old[i], *next; block; block = next) {
            next = block->next;
            insert(cache, block);
        }
    }
    free(old);
}

Block *block_cache_find(const BlockCache *cache, uint32_t address) {
    Block *block = *bucket_of(cache, address);
    while (block && block->address != address) block = block->next;
    return block;
}

Block *block_cache_first_reached(const BlockCache *cache) { return cache->first_reached; }

Block *block_cache_get(BlockCache *cache, const Cpu *cpu, uint32_t address, const Op *missed) {
    Block *block = block_cache_find(cache, address);
    if (!block) {
        block = awaits_refill(cpu, address) ? NULL : build_block(cache, cpu, address);
        if (!block) return NULL;
        if (++cache->block_count > cache->bucket_count) grow(cache);
        insert(cache, block);
    }
    if (missed && !block->reached_from && missed[-1].packet) {
        block->reached_from = missed[-1].packet;
        block->next_reached = cache->first_reached;
        cache->first_reached = block;
    }
    cache->jumps[jump_cache_index(address)] = (JumpEntry){address, block->ops};
    return block;
}
