#include "exec/jit/jit.h"

#include "exec/jit/worker.h"
#include "base/host_clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WARM_RUNS = 8,
    SEED_SAMPLES = 4,
    MAX_OPTIMISED_OPERATIONS = 1 << 19, // some 50 MB of code
};

// In microseconds. A region is compiled once unoptimised code has run for a share of the time that this will take, so
// a program that ends too soon to gain seldom starts LLVM. The clock decides only that, never a result.
enum {
    COMPILE_TIME_PER_REGION = 30000,
    COMPILE_TIME_PER_OPERATION = 500,
    COMPILE_TIME_SHARE = 6,
    LEAST_WAIT = COMPILE_TIME_PER_REGION / COMPILE_TIME_SHARE,
    LONGEST_SAMPLE = 5000, // any more, and the guest has been asleep
};

struct Jit {
    EngineOptions options;
    Stitcher *stitcher;
    bool stitcher_tried;
    Worker worker;
    BlockCache *region_cache; // that of the worker's region, or NULL once it is gone
    bool was_reset;
    unsigned optimised_operations;
    uint64_t last_sample;
    uint64_t waited, wait; // in unoptimised code since the last region, and how long that must be
    Block *hottest;
    BlockCache *hottest_cache;
};

Jit *jit_create(const EngineOptions *options, const char **error) {
    Jit *jit = calloc(1, sizeof *jit);
    if (!jit) return NULL;
    jit->options = *options;
    jit->worker.level = options->level;
    jit->worker.ban = options->plugin_ban;
    const char *problem = options->kind == ENGINE_JIT ? worker_load(&jit->worker) : NULL;
    if (!problem) return jit;
    static _Thread_local char kept[sizeof jit->worker.problem]; // as dlerror keeps its own
    snprintf(kept, sizeof kept, "%s", problem);
    *error = kept;
    free(jit);
    return NULL;
}

void jit_pause(Jit *jit) { worker_collect(&jit->worker, true); }

void jit_destroy(Jit *jit) {
    if (!jit) return;
    jit_pause(jit);
    worker_unload(&jit->worker);
    stitcher_destroy(jit->stitcher);
    free(jit->worker.region);
    free(jit);
}

static bool is_eager(const Jit *jit) { return jit->options.kind == ENGINE_JIT || jit->options.compile_at_once; }

uint32_t jit_hot_threshold(const Jit *jit) { return is_eager(jit) ? 1 : WARM_RUNS; }

void jit_reset(Jit *jit) {
    stitcher_destroy(jit->stitcher);
    jit->stitcher = NULL;
    jit->stitcher_tried = false;
    jit->region_cache = jit->hottest_cache = NULL;
    jit->hottest = NULL;
    jit->was_reset = true;
    jit->optimised_operations = 0;
}

bool jit_is_full(const Jit *jit) {
    return jit->optimised_operations > MAX_OPTIMISED_OPERATIONS || (jit->stitcher && stitcher_is_full(jit->stitcher));
}

static void hand_to_worker(Jit *jit, BlockCache *cache, const Cpu *cpu, Region *region) {
    for (unsigned i = 0; i < region->packet_count; i++) // planned now, while the thread is in this cache's mode
        if (region->packets[i].is_entry) block_cache_get(cache, cpu, region->packets[i].address, NULL);
    jit->worker.region = region;
    jit->worker.code_stale |= jit->was_reset;
    jit->was_reset = false;
    jit->region_cache = cache;
    jit->optimised_operations += region->operation_count + region->packet_count;
}

static void install_region(Jit *jit) {
    Region *region = jit->worker.region;
    for (unsigned i = 0; jit->worker.code && jit->region_cache && i < region->packet_count; i++) {
        Block *block = block_cache_find(jit->region_cache, region->packets[i].address);
        if (!block) continue;
        block->samples = 0;
        if (!region->packets[i].is_entry) continue;
        block->optimised = true;
        block->ops[0].run = jit->worker.code;
        stitch_redirect(block);
    }
    free(region);
    jit->worker.region = NULL;
}

static void start_waiting(Jit *jit) {
    jit->hottest = NULL;
    jit->waited = jit->wait = 0;
}

static void keep_worker_busy(Jit *jit, BlockCache *cache, const Cpu *cpu) {
    if (!worker_collect(&jit->worker, false) || jit->worker.failed) return;
    if (jit->worker.region) {
        install_region(jit);
        start_waiting(jit); // the samples were mostly of that region
    }
    Block *seed = jit->hottest;
    if (!seed || jit->hottest_cache != cache) return;
    if (!is_eager(jit) && (seed->samples < SEED_SAMPLES || jit->waited < LEAST_WAIT + jit->wait)) return;
    Region *region = region_select(cache, jit->stitcher, cpu, seed);
    if (region && !is_eager(jit)) {
        jit->wait = (uint64_t)region->operation_count * COMPILE_TIME_PER_OPERATION / COMPILE_TIME_SHARE;
        if (jit->waited < LEAST_WAIT + jit->wait) {
            free(region);
            return;
        }
    }
    seed->optimised = true;
    start_waiting(jit);
    if (!region) return;
    hand_to_worker(jit, cache, cpu, region);
    worker_start(&jit->worker);
}

void jit_block_is_warm(Jit *jit, BlockCache *cache, const Cpu *cpu, Block *block) {
    block->ops[0].hot_threshold = UINT32_MAX; // in case nothing comes of it
    if (jit->options.kind == ENGINE_JIT) {
        Region *region = jit->worker.failed ? NULL : region_select(cache, NULL, cpu, block);
        if (!region) return;
        hand_to_worker(jit, cache, cpu, region);
        worker_start(&jit->worker);
        worker_collect(&jit->worker, true);
        install_region(jit);
        return;
    }
    if (!jit->stitcher_tried && jit->options.level >= HOST_AVX2) jit->stitcher = stitcher_create();
    jit->stitcher_tried = true;
    if (jit->stitcher) stitch_block(jit->stitcher, block, memory_is_flat(cpu->memory));
}

void jit_exit_is_linked(Jit *jit, const Op *exit) {
    if (jit->stitcher) stitch_link(jit->stitcher, exit);
}

void jit_sample(Jit *jit, BlockCache *cache, const Cpu *cpu, bool unoptimised) {
    if (jit->options.kind == ENGINE_JIT || !engine_llvm_version()) return;
    uint64_t now = host_nanoseconds(CLOCK_MONOTONIC) / 1000, elapsed = now - jit->last_sample;
    jit->last_sample = now;
    Block *block = unoptimised ? block_cache_find(cache, cpu->reg[REG_PC]) : NULL;
    if (block && !block->optimised) {
        jit->waited += elapsed < LONGEST_SAMPLE ? elapsed : LONGEST_SAMPLE;
        if (++block->samples >= (jit->hottest ? jit->hottest->samples : 0))
            jit->hottest = block, jit->hottest_cache = cache;
    }
    keep_worker_busy(jit, cache, cpu);
}
