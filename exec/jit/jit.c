#include "exec/jit/jit.h"

#include "exec/jit/compiler.h"
#include "exec/jit/unit.h"

#include <stdlib.h>

// Compiling takes about as long as the runs before it have lost by not being compiled.
enum { WARM_RUNS = 16, HOT_RUNS = 5000, VECTOR_HOT_RUNS = 500, EAGER_HOT_RUNS = 6 };
enum { RUNS_BEFORE_COMPILER = 8000 }; // of warm blocks; likewise, for setting the compiler up

struct Jit {
    Memory *memory;
    EngineOptions options;
    Compiler *compiler; // once there is work for it
    unsigned warm_runs; // until then
    bool was_refused;   // its memory
    EngineStatistics statistics;
};

Jit *jit_create(Memory *memory, const EngineOptions *options) {
    Jit *jit = malloc(sizeof *jit);
    if (jit) *jit = (Jit){memory, .options = *options};
    return jit;
}

void jit_destroy(Jit *jit) {
    if (!jit) return;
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
}

bool jit_needs_reset(const Jit *jit) { return jit->compiler && compiler_is_spent(jit->compiler); }

void jit_discard(Jit *jit, BlockCache *cache, Block *block) {
    if (jit->compiler) compiler_discard(jit->compiler, cache, block, jit_hot_threshold(jit));
}

void jit_start(Jit *jit, const BlockCache *cache, Cpu *cpu) {
    cpu->runner.native = jit->compiler ? compiler_code(jit->compiler) : NULL;
    cpu->runner.native_jumps = cache->native_jumps;
}

typedef struct Revision {
    Jit *jit;
    Op *op;
} Revision;

// An op of a vector block takes the blame for its whole stretch. The first few times, new samples may be all that it
// needs. If nothing helps, the block's vector ops all go back to their handlers.
static void revise_vectors(Block *block, Op *op) {
    enum { SECOND_CHANCES = 2 };
    if (op->bailouts == BAILOUTS_TO_DOUBT && block->second_chances < SECOND_CHANCES)
        block->second_chances++, op->bailouts = 0;
    for (unsigned i = 0; op->bailouts == BAILOUTS_TO_CALL && i < block->op_count; i++) {
        unsigned opcode = block_origins(block)[i].opcode;
        if (opcode < OPCODE_COUNT && isa_rows[opcode].flags & ROW_HVX) block->head.body[i].bailouts = BAILOUTS_TO_CALL;
    }
}

static void revise_block(void *context, BlockCache *cache, Block *block) {
    const Revision *revision = context;
    if (block->has_vectors && (uintptr_t)revision->op - (uintptr_t)block->head.body < block->op_count * sizeof(Op))
        revise_vectors(block, revision->op);
    jit_discard(revision->jit, cache, block);
}

void jit_revise(Jit *jit, BlockCache *cache, Cpu *cpu) {
    Op *op = cpu->runner.unsteady;
    op->bailouts++;
    block_cache_visit(cache, op->packet, op->packet, revise_block, &(Revision){jit, op});
    cpu->runner.unsteady = NULL;
}

void jit_stop(const Cpu *cpu, BlockExit why) {
    NativeCode *native = cpu->runner.native;
    if (!native || !native->bailed_out) return;
    // No other code would have spared the slow path, as at the first use of a page.
    bool led_there =
        why == EXIT_SLOW_PATH && fuel_packets(native->bailout_fuel - cpu->runner.fuel) <= TRACE_MAX_PACKETS;
    if (led_there && native->bailed_out->bailouts % BAILOUTS_TO_DOUBT) native->bailed_out->bailouts--;
    native->bailed_out = NULL;
}

static bool has_compiler(Jit *jit) {
    if (!jit->compiler && !jit->was_refused && compiler_exists(jit->options.level)) {
        jit->compiler = compiler_create(jit->memory, &jit->options);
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
    uint32_t hot_runs = jit->options.compile_at_once ? EAGER_HOT_RUNS : block->has_vectors ? VECTOR_HOT_RUNS : HOT_RUNS;
    block->head.countdown = UINT32_MAX; // in case nothing comes of it
    if (!has_compiler(jit)) return;
    if (is_forced || block->level == LEVEL_BLOCK)
        jit->statistics.regions += compile_region(jit->compiler, cache, cpu, block, is_forced ? 0 : hot_runs);
    else
        jit->statistics.blocks +=
            compile_block(jit->compiler, cache, cpu, block, jit->options.without_regions ? 0 : hot_runs);
    jit_start(jit, cache, cpu);
}

void jit_add_statistics(const Jit *jit, EngineStatistics *statistics) {
    const NativeCode *native = jit->compiler ? compiler_code(jit->compiler) : &(NativeCode){0};
    statistics->compiled_packets = jit->statistics.compiled_packets + native->packets;
    statistics->blocks = jit->statistics.blocks;
    statistics->regions = jit->statistics.regions;
    statistics->stretches = jit->statistics.stretches + native->stretch_count;
    statistics->spills = jit->statistics.spills + native->spill_count;
    statistics->vector_spills = jit->statistics.vector_spills + native->vector_spill_count;
}
