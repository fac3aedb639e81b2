#include "exec/interp/interp.h"

#include "gen/actions.h"
#include "exec/interp/handlers.h"
#include "exec/interp/inspection.h"

// hvx/ fills in its own tables.
extern const Handlers scalar_handlers;
extern const Handlers hvx_handlers_baseline_64, hvx_handlers_avx2_64, hvx_handlers_avx512bw_64, hvx_handlers_avx512_64;
extern const Handlers hvx_handlers_baseline_128, hvx_handlers_avx2_128, hvx_handlers_avx512bw_128,
    hvx_handlers_avx512_128;
extern Handler *const hvx_lanewise_baseline_64[], *const hvx_lanewise_avx2_64[];

static Handler *const *lanewise_handlers(__attribute__((unused)) HostLevel level) {
#ifdef __x86_64__
    if (level >= HOST_AVX2) return hvx_lanewise_avx2_64;
#endif
    return hvx_lanewise_baseline_64;
}

Handler *interp_handler(Origin origin, HostLevel level, unsigned vector_bytes) {
    static const Handlers *const hvx[HOST_LEVEL_COUNT][2] = {
        [HOST_BASELINE] = {&hvx_handlers_baseline_64, &hvx_handlers_baseline_128},
#ifdef __x86_64__
        [HOST_AVX2] = {&hvx_handlers_avx2_64, &hvx_handlers_avx2_128},
        [HOST_AVX512BW] = {&hvx_handlers_avx512bw_64, &hvx_handlers_avx512bw_128},
        [HOST_AVX512] = {&hvx_handlers_avx512_64, &hvx_handlers_avx512_128},
#endif
    };
    switch (origin.opcode) {
    case ORIGIN_EXIT: return run_unlinked;
    case ORIGIN_END: return run_end;
    case ORIGIN_SLOW_PATH: return run_slow_path;
    case ORIGIN_COUNT: return run_counted_branch;
    case ORIGIN_CLOCK: return run_clock;
    case ORIGIN_WATCH: return run_watch;
    case ORIGIN_SERVE: return run_serve;
    case ORIGIN_REQUIRE: return run_require;
    case ORIGIN_GROW: return run_grow;
    case ORIGIN_INSPECT: return run_inspect;
    default: break;
    }
    const Row *row = &isa_rows[origin.opcode];
    const Handlers *handlers = row->flags & ROW_HVX ? hvx[level][vector_bytes == 128] : &scalar_handlers;
    unsigned index = row->action - (row->flags & ROW_HVX ? SCALAR_ACTION_COUNT : 0);
    if (row->flags & ROW_LANEWISE) return lanewise_handlers(level)[index];
    return (origin.mode == MODE_PROBE ? handlers->probe : handlers->run)[index];
}

static void bind_handlers(Block *block, HostLevel level, unsigned vector_bytes) {
    for (unsigned i = 0; i < block->op_count; i++) {
        Op *op = &block->head.body[i];
        op->run = interp_handler(block_origins(block)[i], level, vector_bytes);
        if (op->run == run_unlinked) op->link = op;
    }
}

Block *interp_block(BlockCache *cache, const Cpu *cpu, uint32_t address, HostLevel level, uint32_t hot_threshold) {
    Block *block = block_cache_get(cache, address);
    if (!block) return NULL;
    if (!block->head.body) {
        if (!block_plan(cache, cpu, block)) return NULL;
        bind_handlers(block, level, cpu->vector_bytes);
        block->head.run = run_head;
        block->head.countdown = hot_threshold;
    }
    cache->jumps[jump_cache_index(address)] = (JumpEntry){address, &block->head};
    return block;
}

BlockExit interp_run_part(Cpu *cpu, Block *block, unsigned packets, const SoftTlb *map) {
    Op *body = block->head.body;
    unsigned end = block->op_count; // the first op that is not to run
    for (unsigned i = end; i-- > 0;) {
        if (block_origins(block)[i].opcode == ORIGIN_EXIT) continue;
        if (body[i].packets < packets) break;
        end = i;
    }
    if (end == block->op_count) return body->run(cpu, body, cpu->runner.fuel, map);
    if (body[end].packets != packets) return EXIT_SLOW_PATH; // that packet has no op
    Handler *handler = body[end].run;
    body[end].run = run_slow_path;
    BlockExit why = body->run(cpu, body, cpu->runner.fuel, map);
    body[end].run = handler;
    return why;
}

void interp_discard(BlockCache *cache, Block *block) {
    block_unplan(cache, block);
    block->head.run = run_unplanned;
}
