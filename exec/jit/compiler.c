#include "exec/jit/compiler.h"

#include "exec/jit/backend.h"
#include "exec/jit/instantiate.h"
#include "exec/jit/loops.h"
#include "exec/jit/traces.h"
#include "exec/interp/interp.h"
#include "exec/interp/threaded.h"
#include "exec/memory/sharing.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>

enum {
    REGION_MAX_OPS = 1200,
    UNPROFILED_MAX_OPS = 300,  // most of a larger region would be cold
    MAX_REGIONS_PER_BLOCK = 3, // a loop is compiled again with those around it, but not without end
};

// The entries of one compilation.
typedef struct Installed {
    unsigned count; // 0 once it has been dropped
    NativeEntry entries[];
} Installed;

typedef struct Membership {
    struct Membership *next;
    Installed *installed;
} Membership;

struct Compiler {
    NativeCode native;
    HostLevel level;
    unsigned part_bytes;
    Backend *backend;
    Graph graph;
    JitUnit unit;
    StretchBuilder stretch;
};

bool compiler_exists(HostLevel level) { return level >= HOST_AVX2 && templates_exist(); }

Compiler *compiler_create(Memory *memory, const EngineOptions *options) {
    Compiler *compiler = malloc(sizeof *compiler); // most of it is never touched
    if (!compiler) return NULL;
    compiler->native = (NativeCode){.avoids_pext = options->avoids_pext || host_has_slow_pext()};
    compiler->level = options->level;
    compiler->part_bytes = options->level == HOST_AVX512 ? MAX_PART_BYTES : MAX_PART_BYTES / 2;
    compiler->unit.memory = &compiler->native.memory;
    compiler->backend = NULL;
    compiler->unit.ir.nodes[0] = (Node){.op = IR_NOTHING};
    memset(compiler->unit.ir.known, 0, sizeof compiler->unit.ir.known);
    if (memory_admit_scratch_page(memory) && code_memory_open(&compiler->native.memory) &&
        (compiler->backend = backend_create(&compiler->native)))
        return compiler;
    compiler_destroy(compiler);
    return NULL;
}

void compiler_destroy(Compiler *compiler) {
    if (!compiler) return;
    backend_destroy(compiler->backend);
    code_memory_close(&compiler->native.memory);
    free(compiler);
}

NativeCode *compiler_code(Compiler *compiler) { return &compiler->native; }

bool compiler_is_spent(const Compiler *compiler) {
    return !*compiler->native.memory.is_owned || code_memory_is_full(&compiler->native.memory);
}

uint32_t compiler_times_taken(const Compiler *compiler, const Op *exit) {
    return exit->site ? *native_counter(&compiler->native, exit) : 0;
}

// Running.

// So that the op's code is made again, if this goes on. The engine counts the last bail-out, when it has seen to that.
static void note_bailout(Runner *runner, Op *op, Fuel fuel) {
    runner->native->bailed_out = op, runner->native->bailout_fuel = fuel;
    if (op->bailouts % BAILOUTS_TO_DOUBT == BAILOUTS_TO_DOUBT - 1)
        runner->unsteady = op;
    else if (op->bailouts < BAILOUTS_TO_CALL)
        op->bailouts++;
}

static BlockExit run_compiled(HANDLER_PARAMETERS) {
    if (STACK_IS_DEEP) return leave(cpu, fuel, op->address, EXIT_LOOKUP);
    Runner *runner = &cpu->runner;
    const Fuel margin = runner->native->margin;
    if (fuel < margin) CONTINUE_AT(op->body);
    if (runner->unsteady) return leave(cpu, fuel, op->address, EXIT_UNSTEADY);
    runner->native_jumps[jump_cache_index(op->address)] = op->code;
    uintptr_t way = runner->native->enter(cpu, op->code, fuel - margin, map, op->address);
    runner->native->packets += fuel_packets(fuel - margin - runner->fuel);
    fuel = runner->fuel + margin;
    op = (Op *)(way & ~(uintptr_t)NATIVE_TAGS); // NOLINT(performance-no-int-to-ptr)
    unsigned tag = way & NATIVE_TAGS;
    if (tag == NATIVE_HOT || (tag == NATIVE_HEAD && !op->body))
        return leave(cpu, fuel, op->address, tag == NATIVE_HOT ? EXIT_HOT : EXIT_LOOKUP);
    if (tag == NATIVE_BAILED_OUT) note_bailout(runner, op, fuel);
    if (op && tag != NATIVE_HEAD) runner->native->packets += op->packets;
    if (op) CONTINUE_AT(op);
    const JumpEntry *entry = &runner->jumps[jump_cache_index(cpu->reg[REG_PC])];
    if (entry->address == cpu->reg[REG_PC]) CONTINUE_AT(entry->op);
    return leave(cpu, fuel, cpu->reg[REG_PC], EXIT_LOOKUP);
}

// Installing.

static void set_code(Compiler *compiler, BlockCache *cache, const NativeEntry *entry) {
    entry->block->head.code = entry->checked;
    entry->block->entry = entry->direct;
    backend_relink(compiler->backend, entry->block);
    if (cache->native_jumps) cache->native_jumps[jump_cache_index(entry->block->head.address)] = compiler->native.leave;
}

void compiler_bypass(Compiler *compiler, BlockCache *cache, Block *block) {
    set_code(compiler, cache, &(NativeEntry){.block = block});
}

static void install(Compiler *compiler, BlockCache *cache, const NativeEntry *entries, unsigned count, Level level,
                    uint32_t hot_threshold) {
    CodeMemory *memory = &compiler->native.memory;
    Installed *installed = code_memory_allocate(memory, sizeof *installed + count * sizeof *entries);
    installed->count = count;
    memcpy(installed->entries, entries, count * sizeof *entries);
    for (unsigned i = 0; i < compiler->graph.block_count; i++) {
        Block *member = compiler->graph.blocks[i];
        Membership *membership = code_memory_allocate(memory, sizeof *membership);
        *membership = (Membership){member->units, installed};
        member->units = membership;
        if (level == LEVEL_REGION && member->runs_left)
            *member->runs_left += hot_threshold; // it may now seldom be entered
        member->region_count += level == LEVEL_REGION && member->region_count < MAX_REGIONS_PER_BLOCK;
    }
    for (const NativeEntry *entry = entries; entry < entries + count; entry++) {
        set_code(compiler, cache, entry);
        entry->block->head.run = run_compiled;
        entry->block->level = level;
    }
}

void compiler_discard(Compiler *compiler, BlockCache *cache, Block *block, uint32_t hot_threshold) {
    for (; block->units; block->units = block->units->next) {
        Installed *installed = block->units->installed;
        for (const NativeEntry *entry = installed->entries; entry < installed->entries + installed->count; entry++) {
            Block *entered = entry->block;
            if (entered->head.code != entry->checked) continue;
            compiler_bypass(compiler, cache, entered);
            entered->head.run = run_head;
            entered->head.countdown = hot_threshold;
            entered->level = LEVEL_INTERPRETED;
            entered->region_count = 0;
        }
        installed->count = 0;
    }
}

// Compiling.

static void make_jump_cache(Compiler *compiler, BlockCache *cache) {
    cache->native_jumps =
        (const void **)code_memory_allocate(&compiler->native.memory, JUMP_CACHE_ENTRIES * sizeof(void *));
    for (unsigned i = 0; i < JUMP_CACHE_ENTRIES; i++) cache->native_jumps[i] = compiler->native.leave;
}

static bool compile_graph(Compiler *compiler, BlockCache *cache, const Cpu *cpu, Level level, uint32_t hot_threshold) {
    JitUnit *unit = &compiler->unit;
    unit->target = (Target){
        .level = compiler->level,
        .vector_bytes = cpu->vector_bytes,
        .part_bytes = compiler->part_bytes,
        .has_shared_pages = memory_has_shared_pages(cpu->memory),
        .is_flat = memory_is_flat(cpu->memory),
        .allows_misaligned = cpu->allow_misaligned,
        .has_plain_frames = cpu_has_plain_frames(cpu),
        .has_overflowed = cpu->reg[REG_USR] & USR_OVERFLOW,
        .has_stack_at_edge =
            memory_soft_tlb(cpu->memory)->spans[cpu->reg[REG_SP] >> PAGE_BITS].rights != PERMIT_READ_WRITE,
        .counts_exits = level == LEVEL_BLOCK,
        .is_hooked = cache->hook,
        .guest_memory = (const uint8_t *)memory_soft_tlb(cpu->memory) + FLAT_MEMORY_OFFSET,
        .inspector = cpu->inspector,
    };
    if (!code_memory_make_room(&compiler->native.memory) ||
        !build_traces(unit, &compiler->graph, cache, &compiler->stretch))
        return false;
    if (level == LEVEL_REGION) analyse_loops(unit);
    if (!cache->native_jumps) make_jump_cache(compiler, cache);
    NativeEntry entries[UNIT_MAX_TRACES];
    unsigned count = backend_emit(compiler->backend, unit, cache, level == LEVEL_BLOCK ? hot_threshold : 0, entries);
    install(compiler, cache, entries, count, level, hot_threshold);
    return true;
}

bool compile_block(Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *block, uint32_t hot_threshold) {
    graph_of_block(&compiler->graph, block);
    return compile_graph(compiler, cache, cpu, LEVEL_BLOCK, hot_threshold);
}

typedef struct Search {
    Compiler *compiler;
    BlockCache *cache;
    const Cpu *cpu;
} Search;

static Block *if_free_to_join(Block *block) {
    return block && block->region_count < MAX_REGIONS_PER_BLOCK ? block : NULL;
}

static Block *find_profiled(void *context, uint32_t address) {
    Block *block = block_cache_find(((Search *)context)->cache, address);
    return block && block->level != LEVEL_INTERPRETED ? if_free_to_join(block) : NULL;
}

static uint32_t times_counted(void *context, const Op *exit) {
    return compiler_times_taken(((Search *)context)->compiler, exit);
}

static Block *find_any(void *context, uint32_t address) {
    const Search *search = context;
    return if_free_to_join(interp_block(search->cache, search->cpu, address, search->compiler->level, 0));
}

// Branches back are taken, and others are not.
static uint32_t times_guessed(void *context, const Op *exit) {
    (void)context;
    return exit->target <= exit[-1].packet ? 8 : 1;
}

bool compile_region(Compiler *compiler, BlockCache *cache, const Cpu *cpu, Block *seed, uint32_t hot_threshold) {
    Search search = {compiler, cache, cpu};
    Scout scout = hot_threshold ? (Scout){find_profiled, times_counted, &search, REGION_MAX_OPS}
                                : (Scout){find_any, times_guessed, &search, UNPROFILED_MAX_OPS};
    if (cache->hook) scout.max_ops *= 2; // half of them are the tool's
    return graph_of_region(&compiler->graph, seed, &scout) &&
           compile_graph(compiler, cache, cpu, LEVEL_REGION, hot_threshold);
}
