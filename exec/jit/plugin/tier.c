#include "exec/jit/plugin/tier.h"

#include "exec/interp/interp.h"
#include "base/host_clock.h"

#include <stdlib.h>

enum { SEED_SAMPLES = 4, MAX_OPERATIONS = 1 << 19 }; // some 50 MB of code

// In microseconds. A region is compiled once other code has run for as long as this will take, and the first only after
// FIRST_WAIT, so that no short run pays for LLVM. The clock decides only that, never a result.
enum {
    FIRST_WAIT = 500000,
    COMPILE_TIME_PER_REGION = 30000,
    COMPILE_TIME_PER_OPERATION = 500,
    LONGEST_SAMPLE = 5000, // any more, and the guest has been asleep
};

bool llvm_is_usable(const LlvmTier *tier) { return plugin_llvm_version() && !tier->worker.ban && !tier->worker.failed; }

void llvm_reset(LlvmTier *tier) {
    tier->region_cache = tier->hottest_cache = NULL;
    tier->hottest = NULL;
    tier->was_reset = true;
    tier->operations = 0;
}

bool llvm_is_full(const LlvmTier *tier) { return tier->operations > MAX_OPERATIONS; }

void llvm_release(LlvmTier *tier) {
    worker_collect(&tier->worker, true);
    worker_unload(&tier->worker);
    free(tier->worker.region);
}

static void hand_to_worker(LlvmTier *tier, BlockCache *cache, const Cpu *cpu, Region *region) {
    for (unsigned i = 0; i < region->packet_count; i++) // planned now, while the thread is in this cache's mode
        if (region->packets[i].is_entry) interp_block(cache, cpu, region->packets[i].address, tier->worker.level, 0);
    tier->worker.region = region;
    tier->worker.code_stale |= tier->was_reset;
    tier->was_reset = false;
    tier->region_cache = cache;
    tier->operations += region->operation_count + region->packet_count;
    worker_start(&tier->worker);
}

static void install_region(LlvmTier *tier, Compiler *compiler) {
    Region *region = tier->worker.region;
    tier->refusals += tier->worker.was_refused;
    tier->regions += tier->worker.code && tier->region_cache;
    for (unsigned i = 0; tier->worker.code && tier->region_cache && i < region->packet_count; i++) {
        Block *block = block_cache_find(tier->region_cache, region->packets[i].address);
        if (!block) continue;
        block->samples = 0;
        if (!region->packets[i].is_entry) continue;
        block->is_for_llvm = block->given_to_llvm = true;
        block->head.run = tier->worker.code;
        if (compiler) compiler_bypass(compiler, tier->region_cache, block);
    }
    free(region);
    tier->worker.region = NULL;
}

void llvm_compile_now(LlvmTier *tier, Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *seed) {
    Region *region = region_select(cache, tier->worker.level, NULL, cpu, seed);
    if (!region) return;
    hand_to_worker(tier, cache, cpu, region);
    worker_collect(&tier->worker, true);
    install_region(tier, compiler);
}

static void start_waiting(LlvmTier *tier) {
    tier->hottest = NULL;
    tier->waited = tier->wait = 0;
}

static bool has_waited(const LlvmTier *tier) {
    return tier->waited >= COMPILE_TIME_PER_REGION + tier->wait &&
           (tier->worker.compiler || tier->waited >= FIRST_WAIT);
}

static void keep_worker_busy(LlvmTier *tier, Compiler *compiler, BlockCache *cache, const Cpu *cpu) {
    if (!worker_collect(&tier->worker, false) || tier->worker.failed) return;
    if (tier->worker.region) {
        install_region(tier, compiler);
        start_waiting(tier); // the samples were mostly of that region
    }
    Block *seed = tier->hottest;
    if (!seed || tier->hottest_cache != cache || !seed->head.body) return;
    if (!tier->is_eager && (seed->samples < SEED_SAMPLES || !has_waited(tier))) return;
    Region *region = region_select(cache, tier->worker.level, compiler, cpu, seed);
    if (region && !tier->is_eager) {
        tier->wait = (uint64_t)region->operation_count * COMPILE_TIME_PER_OPERATION;
        if (!has_waited(tier)) {
            free(region);
            return;
        }
    }
    seed->given_to_llvm = true;
    start_waiting(tier);
    if (region) hand_to_worker(tier, cache, cpu, region);
}

void llvm_sample(LlvmTier *tier, Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *block) {
    uint64_t now = host_nanoseconds(CLOCK_MONOTONIC) / 1000, elapsed = now - tier->last_sample;
    tier->last_sample = now;
    if (block && !block->given_to_llvm) {
        tier->waited += elapsed < LONGEST_SAMPLE ? elapsed : LONGEST_SAMPLE;
        if (++block->samples >= (tier->hottest ? tier->hottest->samples : 0))
            tier->hottest = block, tier->hottest_cache = cache;
    }
    keep_worker_busy(tier, compiler, cache, cpu);
}
