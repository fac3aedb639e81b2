#include "exec/engine.h"

#include "exec/cpu/host_float.h"
#include "exec/jit/jit.h"
#include "exec/jit/region.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/mmu.h"
#include "exec/profile/edge_counters.h"
#include "exec/reference/reference.h"
#include "exec/translate/blocks.h"

#include <stdlib.h>

enum {
    MAX_THREADED_BYTES = 64 << 20,
#if __has_attribute(musttail)
    SLICE_PACKETS = FUEL_MAX_PACKETS,
#else
    SLICE_PACKETS = 256, // where tail calls are not guaranteed, this bounds the host's stack
#endif
};

// Code is planned for one mode: a view of the TLB, and a state of HVX, which is off, 64 bytes or 128.
enum { MODE_COUNT = 32 }; // that are kept at once
static unsigned mode_of(const Cpu *cpu) { return 3 * mmu_view(cpu) + (cpu->hvx_enabled ? cpu->vector_bytes / 64 : 0); }

struct Engine {
    Memory *memory;
    EngineOptions options;
    uint64_t code_epoch;
    BlockCache *caches[MODE_COUNT];
    unsigned modes[MODE_COUNT];
    Jit *jit;             // of the engines that compile
    int64_t until_sample; // packets of fast code
    const Observer *observer;
    Profile *profile;
};

Engine *engine_create(Memory *memory, const EngineOptions *options, const char **error) {
    Engine *engine = calloc(1, sizeof *engine);
    *error = "out of memory";
    if (!engine) return NULL;
    *engine = (Engine){.memory = memory, .options = *options, .until_sample = FUEL_MAX_PACKETS};
    if (options->kind != ENGINE_AUTO && options->kind != ENGINE_JIT) return engine;
    engine->jit = jit_create(options, error);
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
    engine->code_epoch = memory_code_epoch(engine->memory);
}

void engine_destroy(Engine *engine) {
    if (!engine) return;
    drop_code(engine);
    jit_destroy(engine->jit);
    free(engine);
}

void engine_pause(Engine *engine) {
    if (engine->jit) jit_pause(engine->jit);
}

// The place of that mode's cache, or a free one for it.
static BlockCache **cache_for(Engine *engine, unsigned mode) {
    unsigned i = 0;
    while (i < MODE_COUNT && engine->caches[i] && engine->modes[i] != mode) i++;
    if (i == MODE_COUNT) drop_code(engine), i = 0;
    engine->modes[i] = mode;
    return &engine->caches[i];
}

static BlockCache *current_cache(Engine *engine, const Cpu *cpu) {
    BlockCache **cache = cache_for(engine, mode_of(cpu));
    bool full = (*cache && block_cache_bytes(*cache) > MAX_THREADED_BYTES) || (engine->jit && jit_is_full(engine->jit));
    if (full || engine->code_epoch != memory_code_epoch(engine->memory)) {
        drop_code(engine);
        cache = cache_for(engine, mode_of(cpu));
    }
    if (!*cache)
        *cache = block_cache_create(engine->options.level, engine->jit ? jit_hot_threshold(engine->jit) : 0,
                                    engine->profile);
    return *cache;
}

static void count(Counters *counters, Fuel spent) {
    const Fuel field = (1 << FUEL_INSTRUCTION_SHIFT) - 1;
    counters->packets += (uint64_t)(spent >> FUEL_PACKET_SHIFT);
    counters->instructions += (uint64_t)(spent >> FUEL_INSTRUCTION_SHIFT & field);
    counters->hvx_instructions += (uint64_t)(spent & field);
}

// Sees to the reason for which threaded code has returned.
static Block *next_block(Engine *engine, BlockCache *cache, const Cpu *cpu, BlockExit why) {
    Op *op = cpu->runner.op;
    Block *block = block_cache_get(cache, cpu, cpu->reg[REG_PC], why == EXIT_MISSED ? op : NULL);
    if (block && why == EXIT_WARM) jit_block_is_warm(engine->jit, cache, cpu, block);
    if (block && why == EXIT_UNLINKED) {
        op->link = block->ops;
        if (engine->jit) jit_exit_is_linked(engine->jit, op);
    }
    return block;
}

// A compiled loop leaves for the slow path when the fuel has no room for an iteration. If a sample is about due, it
// belongs to that loop, not to the code that will stand in for it.
static bool stopped_short(const Engine *engine, const BlockCache *cache, const Cpu *cpu, BlockExit why) {
    if (why != EXIT_SLOW_PATH || engine->until_sample >= REGION_MAX_PACKETS) return false;
    const Block *block = block_cache_find(cache, cpu->reg[REG_PC]);
    return block && block->optimised;
}

// Runs blocks until more than `packets` have gone, and says true; or until a packet needs the slow path.
static bool run_blocks(Engine *engine, Cpu *cpu, unsigned packets) {
    BlockCache *cache = current_cache(engine, cpu);
    if (!cache) return false;
    const SoftTlb *map = memory_soft_tlb(engine->memory);
    if (packets > engine->until_sample) packets = (unsigned)engine->until_sample;
    Fuel start = fuel_cost(packets + 1, 0, 0) - 1;
    BlockExit why = EXIT_LOOKUP;
    cpu->runner = (Runner){.jumps = block_cache_jumps(cache), .fuel = start};
    if (engine->profile) edge_counters_start(block_cache_edge_counters(cache), cpu);
    while (why != EXIT_SLOW_PATH && cpu->runner.fuel >= 0) {
        Block *block = next_block(engine, cache, cpu, why);
        why = block ? block->ops->run(cpu, block->ops, cpu->runner.fuel, map) : EXIT_SLOW_PATH;
    }
    if (engine->profile) edge_counters_stop(block_cache_edge_counters(cache), cpu);
    count(&cpu->counters, start - cpu->runner.fuel);
    uint32_t raised = host_float_flags();
    cpu->reg[REG_USR] |= raised;
    if (raised) host_float_adopt(cpu->reg[REG_USR]);
    engine->until_sample -= (start - cpu->runner.fuel) >> FUEL_PACKET_SHIFT;
    if (engine->until_sample < 0 || stopped_short(engine, cache, cpu, why)) {
        engine->until_sample = FUEL_MAX_PACKETS; // however traps and turns cut a run up, it is sampled evenly
        if (engine->jit) jit_sample(engine->jit, cache, cpu, why != EXIT_REGION && why != EXIT_SLOW_PATH);
    }
    return why != EXIT_SLOW_PATH;
}

static bool traps_floats(const Cpu *cpu) { return cpu->reg[REG_USR] >> USR_TRAP_ENABLE_SHIFT & 0x1f; }

void engine_observe(Engine *engine, const Observer *observer) { engine->observer = observer; }

void engine_count(Engine *engine, Profile *profile, unsigned thread) {
    if (profile != engine->profile) drop_code(engine);
    engine->profile = profile;
    if (profile) profile_switch_thread(profile, thread);
}

// False if an observer wants the run to end here.
static bool step_observed(Engine *engine, Cpu *cpu, CpuStop *stop) {
    PacketRecord record;
    *stop = reference_step_recorded(cpu, &record);
    if (*stop == STOP_FAULT) return true;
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
    bool runs_fast = engine->options.kind != ENGINE_REFERENCE && !engine->observer;
    for (uint64_t start = cpu->counters.packets, left; !stop && (left = packets - (cpu->counters.packets - start));) {
        // The fuel is read between blocks, so the last few packets go one at a time.
        if (runs_fast && left > BLOCK_MAX_PACKETS && !traps_floats(cpu)) {
            left -= BLOCK_MAX_PACKETS + 1;
            if (run_blocks(engine, cpu, left < SLICE_PACKETS ? (unsigned)left : SLICE_PACKETS)) continue;
        }
        if (only_fast) break;
        if (!engine->observer && !engine->profile)
            stop = reference_step(cpu);
        else if (!step_observed(engine, cpu, &stop))
            break;
    }
    host_float_restore(host);
    return stop;
}

CpuStop engine_run(Engine *engine, Cpu *cpu, uint64_t packets) { return run(engine, cpu, packets, false); }
void engine_run_fast(Engine *engine, Cpu *cpu, uint64_t packets) { run(engine, cpu, packets, true); }
