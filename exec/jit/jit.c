#include "exec/jit/jit.h"

#include "exec/jit/plugin/tier.h"
#include "exec/jit/unit.h"

#include <stdio.h>
#include <stdlib.h>

// Compiling takes about as long as the runs before it have lost by not being compiled.
enum { WARM_RUNS = 16, HOT_RUNS = 5000, EAGER_HOT_RUNS = 6 };
enum { RUNS_BEFORE_COMPILER = 8000 }; // of warm blocks; likewise, for setting the compiler up

struct Jit {
    Memory *memory;
    EngineOptions options;
    Compiler *compiler; // once there is work for it
    unsigned warm_runs; // until then
    bool was_refused;   // its memory
    LlvmTier llvm;
    EngineStatistics statistics;
};

Jit *jit_create(Memory *memory, const EngineOptions *options, const char **error) {
    Jit *jit = malloc(sizeof *jit);
    if (!jit) return NULL;
    *jit =
        (Jit){memory, *options,
              .llvm = {.worker = {.level = options->level, .ban = options->plugin_ban, .failed = options->without_llvm},
                       .is_eager = options->compile_at_once}};
    const char *problem = options->kind == ENGINE_JIT && !options->without_llvm ? worker_load(&jit->llvm.worker) : NULL;
    if (!problem) return jit;
    static _Thread_local char kept[sizeof jit->llvm.worker.problem]; // as dlerror keeps its own
    snprintf(kept, sizeof kept, "%s", problem);
    *error = kept;
    free(jit);
    return NULL;
}

void jit_pause(Jit *jit) { worker_collect(&jit->llvm.worker, true); }

void jit_destroy(Jit *jit) {
    if (!jit) return;
    llvm_release(&jit->llvm);
    compiler_destroy(jit->compiler);
    free(jit);
}

uint32_t jit_hot_threshold(const Jit *jit) {
    return jit->options.kind == ENGINE_JIT || jit->options.compile_at_once ? 0 : WARM_RUNS;
}

void jit_reset(Jit *jit) {
    jit_add_statistics(jit, &jit->statistics);
    compiler_destroy(jit->compiler);
    jit->compiler = NULL;
    jit->was_refused = false;
    jit->warm_runs = 0;
    llvm_reset(&jit->llvm);
}

bool jit_needs_reset(const Jit *jit) {
    return llvm_is_full(&jit->llvm) || (jit->compiler && compiler_is_spent(jit->compiler));
}

bool jit_can_discard(const Jit *jit) { return !jit->llvm.operations; }

void jit_discard(Jit *jit, BlockCache *cache, Block *block) {
    if (jit->compiler) compiler_discard(jit->compiler, cache, block, jit_hot_threshold(jit));
}

void jit_start(Jit *jit, const BlockCache *cache, Cpu *cpu) {
    cpu->runner.native = jit->compiler ? compiler_code(jit->compiler) : NULL;
    cpu->runner.native_jumps = cache->native_jumps;
}

static void discard_code(void *context, BlockCache *cache, Block *block) { jit_discard(context, cache, block); }

void jit_revise(Jit *jit, BlockCache *cache, Cpu *cpu) {
    Op *op = cpu->runner.unsteady;
    op->bailouts++;
    block_cache_visit(cache, op->packet, op->packet, discard_code, jit);
    cpu->runner.unsteady = NULL;
}

void jit_stop(const Cpu *cpu, BlockExit why) {
    Op *last = cpu->runner.native ? cpu->runner.native->bailed_out : NULL;
    // No other code would have spared the slow path, as at the first use of a page.
    if (last && why == EXIT_SLOW_PATH && last->bailouts % BAILOUTS_TO_DOUBT) last->bailouts--;
    if (last) cpu->runner.native->bailed_out = NULL;
}

static bool has_compiler(Jit *jit) {
    if (!jit->compiler && !jit->was_refused && compiler_exists(jit->options.level)) {
        jit->compiler =
            compiler_create(jit->memory, jit->options.level, jit->options.avoids_pext || host_has_slow_pext());
        jit->was_refused = !jit->compiler;
    }
    return jit->compiler;
}

void jit_promote(Jit *jit, BlockCache *cache, Cpu *cpu, Block *block) {
    bool is_forced = jit->options.kind == ENGINE_JIT;
    if (jit_hot_threshold(jit) && jit->warm_runs < RUNS_BEFORE_COMPILER) {
        jit->warm_runs += block->head.countdown = WARM_RUNS;
        return;
    }
    uint32_t hot_runs = jit->options.compile_at_once ? EAGER_HOT_RUNS : HOT_RUNS;
    block->head.countdown = UINT32_MAX; // in case nothing comes of it
    block->is_for_llvm = (block->has_vectors || !has_compiler(jit)) && llvm_is_usable(&jit->llvm);
    if (is_forced && block->is_for_llvm) llvm_compile_now(&jit->llvm, jit->compiler, cache, cpu, block);
    if (block->given_to_llvm && is_forced) return;
    if (!has_compiler(jit)) return;
    if (is_forced || block->level == LEVEL_BLOCK)
        jit->statistics.regions += compile_region(jit->compiler, cache, cpu, block, !is_forced);
    else
        jit->statistics.blocks += compile_block(jit->compiler, cache, cpu, block,
                                                block->is_for_llvm || jit->options.without_regions ? 0 : hot_runs);
    jit_start(jit, cache, cpu);
}

void jit_sample(Jit *jit, BlockCache *cache, const Cpu *cpu, bool in_llvm) {
    if (jit->options.kind == ENGINE_JIT || !llvm_is_usable(&jit->llvm)) return;
    Block *block = in_llvm ? NULL : block_cache_find(cache, cpu->reg[REG_PC]);
    llvm_sample(&jit->llvm, jit->compiler, cache, cpu, block && block->is_for_llvm ? block : NULL);
}

void jit_add_statistics(const Jit *jit, EngineStatistics *statistics) {
    statistics->compiled_packets =
        jit->statistics.compiled_packets + (jit->compiler ? compiler_code(jit->compiler)->packets : 0);
    statistics->blocks = jit->statistics.blocks;
    statistics->regions = jit->statistics.regions;
    statistics->spills = jit->statistics.spills + (jit->compiler ? compiler_code(jit->compiler)->spill_count : 0);
    statistics->llvm_regions = jit->llvm.regions;
    statistics->llvm_refusals = jit->llvm.refusals;
}
