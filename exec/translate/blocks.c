#include "exec/translate/blocks.h"

#include "exec/profile/edge_counters.h"
#include "exec/translate/capture.h"
#include "exec/translate/inspection.h"
#include "exec/hooks/hook.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/fetch.h"
#include "exec/memory/mmu.h"

#include <stdlib.h>

enum { BLOCK_MAX_OPS = 256, PACKET_MAX_OPS = PLAN_MAX_OPERATIONS + 2 * PROFILE_MAX_BRANCHES + 2 };
enum { MAX_CHECKERS_OPS = BLOCK_MAX_OPS + 3 * BLOCK_MAX_PACKETS }; // which count towards no limit

BlockCache *block_cache_create(Profile *profile, const Hook *hook) {
    BlockCache *cache = calloc(1, sizeof *cache);
    if (cache && profile && !(cache->counters = edge_counters_create(profile))) {
        free(cache);
        return NULL;
    }
    if (!cache) return NULL;
    cache->hook = hook;
    cache->blocks.slot_bytes = sizeof(Block *);
    cache->jumps[0].address = 4; // an empty entry must not match, and 0 is an address like any other
    return cache;
}

static void free_body(void *context, void *slot) {
    (void)context;
    if (*(Block **)slot) free((*(Block **)slot)->head.body);
}

void block_cache_destroy(BlockCache *cache) {
    if (!cache) return;
    address_map_visit(&cache->blocks, free_body, NULL);
    address_map_release(&cache->blocks);
    edge_counters_destroy(cache->counters);
    free(cache);
}

Block *block_cache_get(BlockCache *cache, uint32_t address) {
    Block **place = address % 4 ? NULL : (Block **)address_map_slot(&cache->blocks, address);
    if (!place || *place) return place ? *place : NULL;
    *place = address_map_allocate(&cache->blocks, sizeof(Block));
    if (*place) (*place)->head.address = address;
    cache->bytes += sizeof(Block);
    return *place;
}

Block *block_cache_find(const BlockCache *cache, uint32_t address) {
    Block **place = address % 4 ? NULL : (Block **)address_map_find(&cache->blocks, address);
    return place && *place && (*place)->head.body ? *place : NULL;
}

void block_cache_visit(BlockCache *cache, uint32_t first, uint32_t last,
                       void (*visit)(void *context, BlockCache *cache, Block *block), void *context) {
    const int64_t slots_bytes = 4L * MAP_LEVEL_ENTRIES;
    for (int64_t at = (int64_t)(first & -4) - BLOCK_MAX_BYTES; at <= last;
         at += 4) { // code may run over the end of memory
        Block **place = (Block **)address_map_find(&cache->blocks, (uint32_t)at);
        if (!place) at |= slots_bytes - 4;
        if (place && *place && (*place)->head.body && (at >= first || at + (*place)->bytes > first))
            visit(context, cache, *place);
    }
}

typedef struct Builder {
    const Cpu *cpu;
    const BlockCache *cache;
    bool has_failed; // for lack of memory
    Op position;     // the packet being added, and the counts before it
    uint32_t loop_start[2];
    unsigned count, checkers_count;
    bool is_replaced;          // the packet, by the checker
    InspectionPlan inspection; // of the packet, if there is a checker
    Op ops[BLOCK_MAX_OPS + MAX_CHECKERS_OPS];
    Origin origins[BLOCK_MAX_OPS + MAX_CHECKERS_OPS];
} Builder;

static Op *add_op(Builder *builder, unsigned opcode, Mode mode) {
    builder->origins[builder->count] = (Origin){(uint16_t)opcode, mode};
    builder->ops[builder->count] = builder->position;
    return &builder->ops[builder->count++];
}

static void add_exit(Builder *builder, Fuel packet_cost, uint32_t target) {
    *add_op(builder, ORIGIN_EXIT, MODE_CHECKED) =
        (Op){.cost = cost_before(&builder->position) + packet_cost, .target = target};
}

// As in an exit op.
static uint32_t expected_target(const Builder *builder, const Operation *branch) {
    const Row *row = branch->row;
    if (row->flags & ROW_HIDDEN) return builder->loop_start[row == &isa_rows[OP_endloop1]];
    return row->flags & ROW_DIRECT ? branch->imm[0] : NO_ADDRESS;
}

static const Way *way_for(Builder *builder, unsigned branch, uint32_t target) {
    const Hook *hook = builder->cache->hook;
    const Way *way = hook && !builder->has_failed ? hook->way(hook->context, branch, target) : NULL;
    builder->has_failed |= hook && !way;
    return way;
}

// NULL if the packet needs no op for it.
static const Watch *watch_for(Builder *builder, const Packet *packet) {
    const Hook *hook = builder->cache->hook;
    if (!hook || builder->has_failed) return NULL;
    const Watch *watch = hook->watch(hook->context, builder->cache, builder->cpu, packet, builder->position.packets);
    builder->has_failed |= !watch;
    return watch && !watch_is_empty(watch) ? watch : NULL;
}

static void add_watch(Builder *builder, const Watch *watch) {
    Op *op = add_op(builder, ORIGIN_WATCH, MODE_CHECKED);
    op->watch = watch;
    for (unsigned i = 0; i < watch->source_count; i++) op->slot[i] = (uint8_t)(FIRST_SOURCE_SLOT + i);
}

static void add_count(Builder *builder, const Packet *packet, unsigned branch, uint32_t target) {
    EdgeCounters *counters = builder->cache->counters;
    if (!counters && !builder->cache->hook) return;
    Op *op = add_op(builder, ORIGIN_COUNT, MODE_CHECKED);
    op->jump = counters ? edge_counters_jump(counters, packet, branch, target) : NULL;
    op->way = way_for(builder, branch, target);
}

static Op *add_checkers_op(Builder *builder, unsigned origin, uint32_t imm) {
    Op *op = add_op(builder, origin, MODE_CHECKED);
    op->imm[0] = imm, op->imm[1] = builder->inspection.growth;
    builder->checkers_count++;
    return op;
}

static void add_packet_inspection(Builder *builder) {
    const InspectionPlan *plan = &builder->inspection;
    if (builder->is_replaced) add_checkers_op(builder, ORIGIN_SERVE, 0);
    if (plan->required_count)
        memcpy(add_checkers_op(builder, ORIGIN_REQUIRE, plan->required_count)->slot, plan->required, MAX_REGS);
    if (plan->growth) add_checkers_op(builder, ORIGIN_GROW, plan->growth);
}

// False if control cannot reach the next packet.
static bool add_packet(Builder *builder, const Packet *packet, Plan *plan) {
    bool falls_through = true;
    unsigned branches = 0;
    const Watch *watch = watch_for(builder, packet);
    const Operation *watched = watch ? plan->operations + plan_capture(plan, watch) : NULL;
    if (builder->cache->counters) edge_counters_add_packet(builder->cache->counters, packet);
    if (builder->cpu->inspector) add_packet_inspection(builder);
    if (plan->counter)
        memcpy(add_op(builder, ORIGIN_CLOCK, MODE_CHECKED)->slot, (uint8_t[]){plan->counter, plan->counter + 1}, 2);
    for (const Operation *operation = plan->operations; operation < plan->operations + plan->count; operation++) {
        const Row *row = operation->row;
        if (operation == watched) add_watch(builder, watch);
        if (operation->duties)
            add_checkers_op(builder, ORIGIN_INSPECT, operation->duties << DUTIES_SHIFT | (uint32_t)(row - isa_rows));
        if (operation_branches(operation)) add_count(builder, packet, branches++, expected_target(builder, operation));
        Op *op = add_op(builder, (unsigned)(row - isa_rows), operation->mode);
        memcpy(op->slot, operation->slot, sizeof op->slot);
        memcpy(op->imm, operation->imm, sizeof op->imm);
        if (!operation_branches(operation)) continue;
        add_exit(builder, fuel_cost(1, packet->encoded_count, packet->hvx_count), expected_target(builder, operation));
        falls_through &= !!(row->flags & ROW_CONDITIONAL);
    }
    if (watched == plan->operations + plan->count) add_watch(builder, watch);
    builder->position.packet = packet_next_address(packet);
    builder->position.packets++;
    builder->position.instructions += packet->encoded_count;
    builder->position.hvx_instructions += packet->hvx_count;
    return falls_through;
}

static void note_loops(Builder *builder, const Packet *packet) {
    FOR_EACH_INSN(insn, packet) {
        if (!insn_is(insn, ROW_LOOP_SETUP)) continue;
        builder->loop_start[memchr(insn->reg, REG_SA1, insn->row->reg_count) != NULL] = insn->imm[0];
    }
}

// False if it is one for the slow path. With a hook, only that knows the time.
static bool plan_next_packet(Builder *builder, Packet *packet, Plan *plan) {
    const Cpu *cpu = builder->cpu;
    uint32_t address = builder->position.packet;
    const Inspector *inspector = cpu->inspector;
    Event unused;
    const DebugFilter *filter = memory_debug_filter(cpu->memory);
    if (!cpu_fetch(cpu, address, packet, &unused)) return false;
    builder->is_replaced = inspector && inspector->replaces(inspector, address);
    if (builder->is_replaced) packet_make_return(packet, address, cpu->arch);
    return (cpu->hvx_enabled || !(packet->flags & ROW_HVX)) && !(packet->flags & ROW_TRANSLATES && mmu_view(cpu)) &&
           !(filter && filter->bars_packet(filter->context, packet)) && plan_packet(plan, packet) &&
           !(plan->counter && builder->cache->hook) &&
           (!inspector || plan_inspection(&builder->inspection, inspector->checks, packet, plan)) &&
           mmu_mark_code(cpu, address, 4 * packet->word_count);
}

// Such a packet may become plannable later, so no block may leave it to the slow path for good.
static bool awaits_refill(const Cpu *cpu, uint32_t address) {
    Packet packet;
    Event event;
    return mmu_view(cpu) && !cpu_fetch(cpu, address, &packet, &event) && cause_is_of_fetch(event.cause);
}

static void add_packets(Builder *builder) {
    Packet packet;
    Plan plan;
    do {
        if (!plan_next_packet(builder, &packet, &plan)) {
            if (awaits_refill(builder->cpu, builder->position.packet)) break;
            add_op(builder, ORIGIN_SLOW_PATH, MODE_CHECKED);
            return;
        }
        if (!add_packet(builder, &packet, &plan)) return;
        note_loops(builder, &packet);
        if (packet.flags & ROW_BRANCH) break; // what follows may never run, or may be reached from elsewhere too
    } while (builder->position.packets < BLOCK_MAX_PACKETS &&
             builder->count - builder->checkers_count + PACKET_MAX_OPS + 2 < BLOCK_MAX_OPS);
    add_op(builder, ORIGIN_END, MODE_CHECKED)->way = way_for(builder, FALLS_THROUGH, builder->position.packet);
    add_exit(builder, 0, builder->position.packet);
}

static size_t body_bytes(unsigned op_count) { return op_count * (sizeof(Op) + sizeof(Origin)); }

bool block_plan(BlockCache *cache, const Cpu *cpu, Block *block) {
    if (awaits_refill(cpu, block->head.address)) return false;
    Builder builder; // its ops are set as they are added
    memset(&builder, 0, offsetof(Builder, ops));
    builder.cpu = cpu;
    builder.cache = cache;
    builder.position.packet = block->head.address;
    builder.loop_start[0] = cpu->reg[REG_SA0];
    builder.loop_start[1] = cpu->reg[REG_SA1];
    add_packets(&builder);

    Op *body = builder.has_failed ? NULL : malloc(body_bytes(builder.count));
    if (!body) return false;
    memcpy(body, builder.ops, builder.count * sizeof(Op));
    memcpy(body + builder.count, builder.origins, builder.count * sizeof(Origin));
    for (unsigned i = 0; builder.checkers_count && i < builder.count; i++)
        if (builder.origins[i].opcode == ORIGIN_INSPECT)
            body[i].subject = &body[i + 1 + (builder.origins[i + 1].opcode == ORIGIN_COUNT)];
    block->head.body = body;
    block->op_count = (uint16_t)builder.count;
    block->bytes = (uint16_t)(builder.position.packet - block->head.address);
    block->is_paced = cache->hook;
    block->has_vectors = builder.position.hvx_instructions;
    cache->bytes += body_bytes(builder.count);
    return true;
}

void block_unplan(BlockCache *cache, Block *block) {
    cache->bytes -= body_bytes(block->op_count);
    free(block->head.body);
    block->head.body = NULL;
}
