#include "tests/unit/lockstep.h"

#include "sim/timing/timing.h"
#include "exec/jit/unit.h"
#include "exec/memory/soft_tlb.h"
#include "decode/disassemble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRAP0_WORD = 0x5400c000 };

#define FOR_EACH_PLAYER(player, lockstep) \
    for (Player *player = (lockstep)->players; player < (lockstep)->players + (lockstep)->player_count; player++)

static Player *add_player(Lockstep *lockstep, EngineOptions options) {
    lockstep->players[lockstep->player_count] = (Player){.options = options, .arena = arena_create(options)};
    return &lockstep->players[lockstep->player_count++];
}

// As an MMU would, though at an address that no case has a reason to use.
static void give_alias(Memory *memory) {
    enum { ELSEWHERE = 0x5a5a5000 };
    memory_span(memory, ARENA_DATA, 1, ACCESS_READ);
    memory_admit(memory, ELSEWHERE, ARENA_DATA, PAGE_BYTES, ACCESS_READ);
    memory_revoke(memory, ELSEWHERE, PAGE_BYTES, ACCESS_READ);
}

// One compiles blocks and then regions by their counters; the others compile regions at once.
static void add_compilers(Lockstep *lockstep, bool avoids_pext) {
    EngineOptions options = {ENGINE_AUTO, HOST_AVX2, .compile_at_once = true, .avoids_pext = avoids_pext};
    if (host_best_level() < HOST_AVX2 || !engine_can_compile(options.level)) return;
    add_player(lockstep, options);
    options.kind = ENGINE_JIT, options.avoids_pext = !avoids_pext;
    add_player(lockstep, options);
    give_alias(add_player(lockstep, options)->arena.memory);
}

static void add_avx512_compilers(Lockstep *lockstep) {
    EngineOptions options = {ENGINE_JIT, HOST_AVX512, .compile_at_once = true};
    if (host_best_level() < HOST_AVX512 || !engine_can_compile(options.level)) return;
    add_player(lockstep, options);
    options.kind = ENGINE_AUTO;
    give_alias(add_player(lockstep, options)->arena.memory);
}

void lockstep_init_avx512(Lockstep *lockstep, uint64_t seed) {
    // qfloat has one set of rows up to V75, and another after it.
    static const Arch arches[LOCKSTEP_MACHINES] = {ARCH_V60, ARCH_V60, ARCH_LATEST, ARCH_LATEST, ARCH_V75};
    unsigned machine = seed % LOCKSTEP_MACHINES;
    case_maker_init(&lockstep->maker, seed, arches[machine], machine == 0 || machine == 2 ? 64 : 128);
    lockstep->player_count = 0;
    add_player(lockstep, (EngineOptions){.kind = ENGINE_REFERENCE, .level = HOST_BASELINE});
    add_avx512_compilers(lockstep);
}

void lockstep_init(Lockstep *lockstep, uint64_t seed) {
    lockstep_init_avx512(lockstep, seed);
    add_compilers(lockstep, (seed ^ seed >> 1) & 1);
}

void lockstep_add_level(Lockstep *lockstep, HostLevel level) {
    add_player(lockstep, (EngineOptions){.kind = ENGINE_INTERP, .level = level});
}

void lockstep_add_timing(Lockstep *lockstep) {
    FOR_EACH_PLAYER(player, lockstep) {
        Machine machine = {
            .options = {.arch = lockstep->maker.arch,
                        .timing = "l1i_kb=1,l1i_ways=1,l1d_kb=1,l1d_ways=2,l2_kb=3,l2_ways=3,misses_in_flight=3"},
            .memory = player->arena.memory,
            .engine = player->arena.engine};
        player->timing = timing_create();
        if (!player->timing || !player->timing->attach(player->timing, &machine, &machine.failure)) abort();
        if ((player - lockstep->players) % 4 == 3) timing_keep_running_costs(player->timing, &machine);
    }
}

void lockstep_add_checkers(Lockstep *lockstep, unsigned checks) {
    lockstep->logs_with_findings = 0;
    FOR_EACH_PLAYER(player, lockstep)
        player->checker = bare_checker_create(player->arena.memory, player->options.level, checks);
}

const char *idle_engine(const Lockstep *lockstep, bool loops) {
    for (unsigned i = 1; i < lockstep->player_count; i++) {
        const EngineOptions *options = &lockstep->players[i].options;
        EngineStatistics did = engine_statistics(lockstep->players[i].arena.engine);
        if (!did.fast_packets) return "an engine left all to the reference";
        if (options->kind == ENGINE_INTERP) continue;
        if (did.compiled_packets < did.fast_packets / 4) return "the compiler left most to the interpreter";
        if (options->kind == ENGINE_AUTO && !did.blocks) return "no block was compiled";
        if ((options->kind == ENGINE_JIT || loops) && !did.regions) return "no region was compiled";
    }
    return NULL;
}

void lockstep_destroy(Lockstep *lockstep) {
    FOR_EACH_PLAYER(player, lockstep) {
        arena_destroy(&player->arena);
        timing_destroy(player->timing);
        bare_checker_destroy(player->checker);
    }
    arena_destroy(&lockstep->maker.arena);
}

void set_code(Lockstep *lockstep, uint32_t address, uint32_t size, const Packet *packets, unsigned count) {
    uint32_t words[SEQUENCE_BYTES / 4];
    for (unsigned i = 0; i < size / 4; i++) words[i] = TRAP0_WORD;
    for (unsigned i = 0; i < count; i++)
        memcpy(&words[(packets[i].address - address) / 4], packets[i].words, (size_t)4 * packets[i].word_count);
    FOR_EACH_PLAYER(player, lockstep) memory_poke(player->arena.memory, address, words, size);
    lockstep->code = address, lockstep->code_bytes = size;
    lockstep->packets = packets;
    lockstep->packet_count = count;
}

void set_state(Lockstep *lockstep, const Cpu *state) {
    uint64_t seed = lockstep->players->checker ? random_bits(&lockstep->maker.random) : 0;
    FOR_EACH_PLAYER(player, lockstep) {
        player->cpu = *state;
        player->cpu.memory = player->arena.memory;
        memory_poke(player->arena.memory, ARENA_DATA, lockstep->maker.data, ARENA_DATA_BYTES);
        if (player->checker) bare_checker_start(player->checker, &player->cpu, seed);
    }
}

static void expect_same(const Lockstep *lockstep, const Player *player, const char *what, uint64_t expected,
                        uint64_t got) {
    if (got == expected) return;
    for (unsigned i = 0; i < lockstep->packet_count; i++)
        fprintf(stderr, "%08x: %s\n", lockstep->packets[i].address,
                disassemble_packet(&lockstep->packets[i], NULL).text);
    fprintf(
        stderr,
        "player %td, engine %d at host level %d: %s is %#llx, but the reference has %#llx, at pc %#x with stop %d\n",
        player - lockstep->players, player->options.kind, player->options.level, what, (unsigned long long)got,
        (unsigned long long)expected, lockstep->players[0].cpu.reg[REG_PC], lockstep->players[0].stop);
    abort();
}

#define EXPECT_SAME(field) expect_same(lockstep, player, #field, (uint64_t)reference->field, (uint64_t)player->field)

static void compare_outcome(const Lockstep *lockstep, const Player *reference, const Player *player) {
    EXPECT_SAME(stop);
    EXPECT_SAME(cpu.counters.packets);
    EXPECT_SAME(cpu.counters.instructions);
    EXPECT_SAME(cpu.counters.hvx_instructions);
    EXPECT_SAME(cpu.cycles);
    if (reference->stop == STOP_NONE) return;
    EXPECT_SAME(cpu.event.cause);
    EXPECT_SAME(cpu.event.number);
    EXPECT_SAME(cpu.event.packet);
    EXPECT_SAME(cpu.event.address);
    EXPECT_SAME(cpu.event.size);
    EXPECT_SAME(cpu.event.insn);
}

static void compare_bytes(const Lockstep *lockstep, const Player *player, const char *name, const uint8_t *expected,
                          const uint8_t *got, size_t size) {
    if (!memcmp(expected, got, size)) return;
    size_t at = 0;
    while (expected[at] == got[at]) at++;
    char what[64];
    snprintf(what, sizeof what, "byte %zu of %s", at, name);
    expect_same(lockstep, player, what, expected[at], got[at]);
}

static void compare_registers(const Lockstep *lockstep, Player *reference, Player *player) {
    for (unsigned reg = REG_R0; reg < REG_SCALAR_END; reg++) {
        uint32_t expected = cpu_read(&reference->cpu, reg), got = cpu_read(&player->cpu, reg);
        if (got != expected) expect_same(lockstep, player, register_name(reg).text, expected, got);
    }
    for (unsigned reg = REG_V0; reg < REG_VECTOR_END; reg = reg + 1 == REG_VTMP ? REG_X0 : reg + 1) {
        const uint8_t *expected = cpu_vector(&reference->cpu, reg), *got = cpu_vector(&player->cpu, reg);
        size_t size = player->cpu.vector_bytes;
        if (memcmp(expected, got, size) != 0)
            compare_bytes(lockstep, player, register_name(reg).text, expected, got, size);
    }
}

static void compare_memory(const Lockstep *lockstep, const Player *player, const char *name, uint32_t address,
                           uint32_t size) {
    compare_bytes(lockstep, player, name, memory_span(lockstep->players[0].arena.memory, address, size, ACCESS_NONE),
                  memory_span(player->arena.memory, address, size, ACCESS_NONE), size);
}

static const uint8_t *shadow_bytes(const Cpu *cpu, unsigned reg) {
    static const uint8_t defined[MAX_VECTOR_BYTES];
    if (!reg_is_vector(reg)) return (const uint8_t *)&cpu->shadow.undefined[reg];
    return cpu->shadow.undefined[reg] ? cpu->shadow.vector[reg - REG_V0] : defined;
}

static void compare_shadows(const Lockstep *lockstep, const Player *player, const char *expected_log) {
    const Player *reference = lockstep->players;
    const char *log = bare_checker_take_log(player->checker);
    if (strcmp(log, expected_log) != 0)
        fprintf(stderr, "The reference finds:\n%sThe other finds:\n%s", expected_log, log);
    expect_same(lockstep, player, "the difference of the findings", 0, strcmp(log, expected_log) != 0);
    for (unsigned reg = REG_R0; reg < REG_VECTOR_END; reg++) {
        if ((reg >= REG_SCALAR_END && reg < REG_V0) || (reg >= REG_VTMP && reg < REG_X0)) continue;
        const uint8_t *expected = shadow_bytes(&reference->cpu, reg), *got = shadow_bytes(&player->cpu, reg);
        size_t size = reg_is_vector(reg) ? player->cpu.vector_bytes : sizeof(uint32_t);
        char name[48];
        if (!memcmp(expected, got, size)) continue;
        snprintf(name, sizeof name, "the shadow of %s", register_name(reg).text);
        compare_bytes(lockstep, player, name, expected, got, size);
    }
    compare_bytes(lockstep, player, "the data's shadow", bare_checker_undefined(reference->checker),
                  bare_checker_undefined(player->checker), ARENA_DATA_BYTES);
}

CpuStop run_and_compare(Lockstep *lockstep, uint64_t packets) {
    Player *reference = lockstep->players;
    const char *log = "";
    FOR_EACH_PLAYER(player, lockstep) {
        player->stop = engine_run(player->arena.engine, &player->cpu, packets);
        if (player == reference && player->checker) log = bare_checker_take_log(player->checker);
        if (player == reference) continue;
        compare_outcome(lockstep, reference, player);
        if (player->checker) compare_shadows(lockstep, player, log);
        compare_registers(lockstep, reference, player);
        compare_memory(lockstep, player, "the data", ARENA_DATA, ARENA_DATA_BYTES);
        compare_memory(lockstep, player, "the code", lockstep->code, lockstep->code_bytes);
    }
    if (*log) lockstep->logs_with_findings++;
    return reference->stop;
}

// As a signal handler might: mends the pointers, and goes on from some packet.
static void resume(Lockstep *lockstep, const Sequence *sequence) {
    Random *random = &lockstep->maker.random;
    Cpu *mended = &lockstep->players[0].cpu;
    aim_pointers(random, sequence, mended);
    mended->reg[REG_PC] = sequence->packets[random_below(random, sequence->count)].address;
    mended->reg[REG_LC0] = random_below(random, random_one_in(random, 2) ? 40 : 400);
    if (random_one_in(random, 4)) // against the guess of compiled code
        mended->reg[REG_SA0] = sequence->packets[random_below(random, sequence->count)].address;
    FOR_EACH_PLAYER(player, lockstep) memmove(player->cpu.reg, mended->reg, REG_SCALAR_END * sizeof *mended->reg);
}

void protect_pages(Lockstep *lockstep, uint32_t address, uint32_t size, unsigned permissions) {
    FOR_EACH_PLAYER(player, lockstep) memory_protect(player->arena.memory, address, size, permissions);
}

static bool enters_function(void *context, uint32_t from, uint32_t to) { return !context && (from ^ to) % 12 == 8; }

static void start_counting(Lockstep *lockstep) {
    FOR_EACH_PLAYER(player, lockstep) {
        player->profile = profile_create(&(ProfileOptions){.times_calls = true, .enters_function = enters_function});
        engine_count(player->arena.engine, player->profile, 0);
    }
}

static uint64_t digest_of_counts(Player *player) {
    engine_count(player->arena.engine, NULL, 0);
    size_t count;
    const PacketProfile **packets = profile_finish(player->profile, &count);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        digest = (digest * 31 + packets[i]->address) * 31 + packets[i]->runs;
        for (const Edge *edge = packets[i]->edges; edge; edge = edge->next)
            if (edge->count)
                digest = ((digest * 31 + edge->target + edge->branch) * 31 + edge->count) * 31 + edge->inclusive;
    }
    free(packets);
    profile_destroy(player->profile);
    return digest;
}

static void compare_counts(Lockstep *lockstep) {
    uint64_t expected = digest_of_counts(lockstep->players);
    FOR_EACH_PLAYER(player, lockstep)
        if (player != lockstep->players)
            expect_same(lockstep, player, "the profile", expected, digest_of_counts(player));
}

static void compare_costs(Lockstep *lockstep) {
    Costs expected = sites_total(timing_sites(lockstep->players[0].timing));
    FOR_EACH_PLAYER(player, lockstep) {
        Costs got = sites_total(timing_sites(player->timing));
        for (Cost cost = 0; cost < COST_COUNT; cost++)
            expect_same(lockstep, player, cost_names[cost].key, expected.of[cost], got.of[cost]);
    }
}

void compare_sequence(Lockstep *lockstep, const Sequence *sequence, bool counts) {
    if (counts) start_counting(lockstep);
    Random *random = &lockstep->maker.random;
    for (unsigned run = 0; run < sequence->runs; run++) {
        bool inject = random_one_in(random, 6);
        if (inject)
            protect_pages(lockstep, ARENA_DATA + PAGE_BYTES * random_below(random, 2), PAGE_BYTES,
                          random_one_in(random, 2) ? ACCESS_READ : ACCESS_NONE);
        unsigned budget = random_one_in(random, 3) ? random_below(random, 40)
                                                   : 40 + random_below(random, sequence->steady ? 1200 : 600);
        if (run_and_compare(lockstep, 1 + budget)) resume(lockstep, sequence);
        if (inject) protect_pages(lockstep, ARENA_DATA, ARENA_DATA_BYTES, ACCESS_READ | ACCESS_WRITE);
    }
    if (counts) compare_counts(lockstep);
    if (lockstep->players[0].timing) compare_costs(lockstep);
}
