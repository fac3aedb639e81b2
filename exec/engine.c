#include "exec/engine.h"

#include "exec/jit/compiler.h"
#include "exec/jit/jit.h"
#include "exec/interp/interp.h"
#include "exec/reference/reference.h"
#include "exec/profile/edge_counters.h"
#include "exec/hooks/hook.h"
#include "exec/cpu/host_float.h"
#include "exec/memory/code.h"
#include "exec/memory/mmu.h"
#include "exec/memory/sharing.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>

enum { MAX_THREADED_BYTES = 128 << 20, HANDLER_STACK_BYTES = 32 << 10 };
enum { MODE_COUNT = 32 }; // that are kept at once

// All that code is planned or compiled for, and that fast code cannot change.
static unsigned mode_of(const Cpu *cpu) {
    unsigned vectors = cpu->hvx_enabled ? cpu->vector_bytes / 64 : 0;
    return mmu_view(cpu) << 6 | memory_has_shared_pages(cpu->memory) << 5 | vectors << 3 |
           memory_is_flat(cpu->memory) << 2 | cpu_has_plain_frames(cpu) << 1 | cpu->allow_misaligned;
}

struct Engine {
    Memory *memory;
    EngineOptions options;
    BlockCache *caches[MODE_COUNT];
    unsigned modes[MODE_COUNT];
    Jit *jit; // of the engines that compile
    uint64_t fast_packets;
    const Observer *observer;
    Profile *profile;
    const Hook *hook;
};

bool engine_can_compile(HostLevel level) { return compiler_exists(level); }

Engine *engine_create(Memory *memory, const EngineOptions *options, const char **error) {
    *error = "--engine=jit needs an x86-64 host with AVX2, and a hexsim that was built with LLVM";
    if (options->kind == ENGINE_JIT && !compiler_exists(host_best_level())) return NULL;
    Engine *engine = calloc(1, sizeof *engine);
    *error = "out of memory";
    if (!engine) return NULL;
    *engine = (Engine){.memory = memory, .options = *options};
    if (options->kind != ENGINE_AUTO && options->kind != ENGINE_JIT) return engine;
    engine->jit = jit_create(memory, options);
    if (engine->jit) return engine;
    free(engine);
    return NULL;
}

static void drop_code(Engine *engine) {
    for (unsigned mode = 0; mode < MODE_COUNT; mode++) {
        block_cache_destroy(engine->caches[mode]);
        engine->caches[mode] = NULL;
    }
    if (engine->jit) jit_reset(engine->jit);
    if (engine->hook) engine->hook->forget(engine->hook->context);
}

void engine_destroy(Engine *engine) {
    if (!engine) return;
    drop_code(engine);
    jit_destroy(engine->jit);
    free(engine);
}

EngineStatistics engine_statistics(const Engine *engine) {
    EngineStatistics statistics = {.fast_packets = engine->fast_packets};
    if (engine->jit) jit_add_statistics(engine->jit, &statistics);
    return statistics;
}

// The place of that mode's cache, or a free one for it.
static BlockCache **cache_for(Engine *engine, unsigned mode) {
    unsigned i = 0;
    while (i < MODE_COUNT && engine->caches[i] && engine->modes[i] != mode) i++;
    if (i == MODE_COUNT) drop_code(engine), i = 0;
    engine->modes[i] = mode;
    return &engine->caches[i];
}

static void discard_block(void *context, BlockCache *cache, Block *block) {
    Engine *engine = context;
    if (engine->jit) jit_discard(engine->jit, cache, block);
    interp_discard(cache, block);
}

// Edge counters and hooks take an address to mean one packet, so with either everything goes.
static void drop_stale_code(Engine *engine) {
    for (uint32_t first, last; memory_take_stale_code(engine->memory, &first, &last);) {
        if (last - first == UINT32_MAX || engine->profile || engine->hook) drop_code(engine);
        for (unsigned i = 0; i < MODE_COUNT && engine->caches[i]; i++)
            block_cache_visit(engine->caches[i], first, last, discard_block, engine);
    }
}

static BlockCache *current_cache(Engine *engine, const Cpu *cpu) {
    drop_stale_code(engine);
    BlockCache **cache = cache_for(engine, mode_of(cpu));
    if ((*cache && (*cache)->bytes > MAX_THREADED_BYTES) || (engine->jit && jit_needs_reset(engine->jit)) ||
        (engine->hook && engine->hook->is_full(engine->hook->context))) {
        drop_code(engine);
        cache = cache_for(engine, mode_of(cpu));
    }
    if (!*cache) *cache = block_cache_create(engine->profile, engine->hook);
    return *cache;
}

static void count(Counters *counters, Fuel spent) {
    const Fuel field = (1 << FUEL_INSTRUCTION_SHIFT) - 1;
    counters->packets += (uint64_t)(spent >> FUEL_PACKET_SHIFT);
    counters->instructions += (uint64_t)(spent >> FUEL_INSTRUCTION_SHIFT & field);
    counters->hvx_instructions += (uint64_t)(spent & field);
}

// Sees to the reason for which fast code has returned.
static Block *next_block(Engine *engine, BlockCache *cache, Cpu *cpu, BlockExit why) {
    uint32_t threshold = engine->jit ? jit_hot_threshold(engine->jit) : UINT32_MAX;
    Block *block = interp_block(cache, cpu, cpu->reg[REG_PC], engine->options.level, threshold);
    if (block && why == EXIT_UNLINKED) cpu->runner.op->link = &block->head;
    if (why == EXIT_UNSTEADY) jit_revise(engine->jit, cache, cpu);
    if (block && why == EXIT_HOT && engine->jit) jit_promote(engine->jit, cache, cpu, block);
    if (block && why == EXIT_HOT && !engine->jit) block->head.countdown = threshold;
    return block;
}

// The fuel is read only between blocks, so the last few run one at a time. False if a packet needs the slow path.
static bool run_last_blocks(Engine *engine, BlockCache *cache, Cpu *cpu, unsigned packets) {
    BlockExit why = EXIT_LOOKUP;
    for (unsigned done; (done = fuel_packets(cpu->runner.first_fuel - cpu->runner.fuel)) < packets;) {
        Block *block = why == EXIT_SLOW_PATH ? NULL : next_block(engine, cache, cpu, EXIT_LOOKUP);
        if (!block) return false;
        why = interp_run_part(cpu, block, packets - done, memory_soft_tlb(engine->memory));
    }
    return true;
}

// Runs blocks until more than `packets` have gone, then up to exactly `all` if that is more, and says true; or until a
// packet needs the slow path.
static bool run_blocks(Engine *engine, Cpu *cpu, unsigned packets, unsigned all) {
    BlockCache *cache = current_cache(engine, cpu);
    if (!cache) return false;
    const SoftTlb *map = memory_soft_tlb(engine->memory);
    Fuel start = fuel_cost(packets + 1, 0, 0) - 1;
    BlockExit why = EXIT_LOOKUP;
    cpu->runner = (Runner){.jumps = cache->jumps, .fuel = start, .first_fuel = start};
    cpu->runner.stack_limit = (uintptr_t)__builtin_frame_address(0) - HANDLER_STACK_BYTES;
    if (engine->jit) jit_start(engine->jit, cache, cpu);
    if (engine->profile) edge_counters_start(cache->counters, cpu);
    if (engine->hook) engine->hook->start(engine->hook->context, cache, cpu);
    Block *block = NULL;
    while (why != EXIT_SLOW_PATH && cpu->runner.fuel >= 0) {
        block = next_block(engine, cache, cpu, why);
        why = block ? block->head.run(cpu, &block->head, cpu->runner.fuel, map) : EXIT_SLOW_PATH;
    }
    if (engine->hook)
        engine->hook->stop(engine->hook->context, cpu, block && why == EXIT_SLOW_PATH ? cpu->runner.op->packets : 0);
    if (engine->jit) jit_stop(cpu, why);
    if (why != EXIT_SLOW_PATH && !run_last_blocks(engine, cache, cpu, all)) why = EXIT_SLOW_PATH;
    if (engine->profile) edge_counters_stop(cache->counters, cpu);
    count(&cpu->counters, start - cpu->runner.fuel);
    engine->fast_packets += fuel_packets(start - cpu->runner.fuel);
    uint32_t raised = host_float_flags();
    cpu->reg[REG_USR] |= raised;
    if (raised) host_float_adopt(cpu->reg[REG_USR]);
    return why != EXIT_SLOW_PATH;
}

static bool traps_floats(const Cpu *cpu) { return cpu->reg[REG_USR] >> USR_TRAP_ENABLE_SHIFT & 0x1f; }

void engine_observe(Engine *engine, const Observer *observer) { engine->observer = observer; }

void engine_count(Engine *engine, Profile *profile, unsigned thread) {
    if (profile != engine->profile) drop_code(engine);
    engine->profile = profile;
    if (profile) profile_switch_thread(profile, thread);
}

void engine_hook(Engine *engine, const Hook *hook) {
    if (hook != engine->hook) drop_code(engine);
    engine->hook = hook;
}

// False if an observer wants the run to end here.
static bool step_observed(Engine *engine, Cpu *cpu, CpuStop *stop) {
    PacketRecord record;
    *stop = reference_step_recorded(cpu, &record);
    if (*stop == STOP_FAULT) return true;
    if (engine->hook) engine->hook->step(engine->hook->context, cpu, &record);
    if (engine->profile) profile_step(engine->profile, cpu, &record);
    bool goes_on = true;
    for (const Observer *observer = engine->observer; observer; observer = observer->next)
        goes_on &= observer->committed(observer->context, cpu, &record);
    host_float_adopt(cpu->reg[REG_USR]); // they may have raised flags
    return goes_on;
}

static CpuStop run(Engine *engine, Cpu *cpu, uint64_t packets, bool only_fast) {
    if (cpu->system) mmu_enter(cpu);
    HostFloat host = host_float_save();
    host_float_adopt(cpu->reg[REG_USR]);
    CpuStop stop = STOP_NONE;
    bool runs_fast = engine->options.kind != ENGINE_REFERENCE && !engine->observer && !cpu->runs_slowly;
    for (uint64_t start = cpu->counters.packets, left; !stop && (left = packets - (cpu->counters.packets - start));) {
        // A short run is not worth planning. The debugger wants to see the last packet of one that is only fast.
        if (runs_fast && left > BLOCK_MAX_PACKETS && !traps_floats(cpu)) {
            unsigned part = left < FUEL_MAX_PACKETS ? (unsigned)left : FUEL_MAX_PACKETS;
            bool finishes = part == left && !only_fast && !engine->hook; // which cannot follow a part of a block
            if (run_blocks(engine, cpu, part - (BLOCK_MAX_PACKETS + 1), finishes ? part : 0)) continue;
        }
        if (only_fast) break;
        if (!engine->observer && !engine->profile && !engine->hook)
            stop = reference_step(cpu);
        else if (!step_observed(engine, cpu, &stop))
            break;
    }
    host_float_restore(host);
    return stop;
}

CpuStop engine_run(Engine *engine, Cpu *cpu, uint64_t packets) { return run(engine, cpu, packets, false); }
void engine_run_fast(Engine *engine, Cpu *cpu, uint64_t packets) { run(engine, cpu, packets, true); }
