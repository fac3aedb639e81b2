// Every fast engine must do just what the reference engine does, on random packets and on loops of them.
// In the environment, RANDOM_SEED picks other packets, and JIT_EVERY=1 gives every case to LLVM, which takes minutes.
#include "tests/unit/random_case.h"
#include "exec/operations.h"
#include "exec/tally.h"
#include "decode/disassemble.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    Arch arch;
    unsigned vector_bytes;
} machines[] = {{ARCH_V60, 64}, {ARCH_V60, 128}, {ARCH_LATEST, 64}, {ARCH_LATEST, 128}};

enum {
    CASES_PER_ROW = 4,
    TRIES_PER_ROW = 400,
    SEQUENCES = 1000,
    MAX_SEQUENCE = 12, // packets; the shortest branch offsets must span it
    SEQUENCE_BYTES = 256,
    RUNS_PER_SEQUENCE = 12,
    STEADY_LOOPS = 160,
    MAX_PLAYERS = 2 + 2 * HOST_LEVEL_COUNT,
    TRAP0_WORD = 0x5400c000,
};

typedef struct Player {
    EngineOptions options;
    Arena arena;
    Stop stop;
    Cpu cpu;
    Tally *tally;
} Player;

// Engines that get the same code, state and budgets. The first is the reference.
typedef struct Lockstep {
    CaseMaker maker;
    Player players[MAX_PLAYERS];
    unsigned player_count, standing_count; // those past the standing ones use LLVM, and play a case now and then
    unsigned jit_count, jit_every, cases;
    const Packet *packets; // the code, for the failure message
    unsigned packet_count;
} Lockstep;

#define FOR_EACH_PLAYER(player, lockstep) \
    for (Player *player = (lockstep)->players; player < (lockstep)->players + (lockstep)->player_count; player++)

static void add_player(Lockstep *lockstep, EngineOptions options) {
    lockstep->players[lockstep->player_count++] = (Player){.options = options, .arena = arena_create(options)};
}

static void lockstep_init(Lockstep *lockstep, int machine, unsigned jit_every) {
    const char *seed = getenv("RANDOM_SEED"), *every = getenv("JIT_EVERY");
    case_maker_init(&lockstep->maker, (seed ? strtoull(seed, NULL, 0) : 1) * COUNT_OF(machines) + (unsigned)machine,
                    machines[machine].arch, machines[machine].vector_bytes);
    lockstep->player_count = 0;
    add_player(lockstep, (EngineOptions){.kind = ENGINE_REFERENCE, .level = HOST_BASELINE});
    for (HostLevel level = HOST_BASELINE; level <= host_best_level(); level++)
        add_player(lockstep, (EngineOptions){.kind = ENGINE_INTERP, .level = level});
    add_player(lockstep, (EngineOptions){.kind = ENGINE_AUTO, .level = host_best_level(), .compile_at_once = true});
    lockstep->standing_count = lockstep->player_count;
    for (HostLevel level = HOST_BASELINE; engine_llvm_version() && level <= host_best_level(); level++)
        add_player(lockstep, (EngineOptions){.kind = ENGINE_JIT, .level = level});
    lockstep->jit_count = lockstep->player_count - lockstep->standing_count;
    lockstep->jit_every = every ? (unsigned)strtoul(every, NULL, 0) : jit_every;
    lockstep->cases = 0;
}

// Lets LLVM in on some cases, at each host level in turn.
static void next_case(Lockstep *lockstep) {
    bool plays = lockstep->jit_count && lockstep->cases++ % lockstep->jit_every == 0;
    lockstep->player_count = lockstep->standing_count + plays;
    Player *jits = &lockstep->players[lockstep->standing_count];
    for (unsigned i = 1; plays && i < lockstep->jit_count; i++) {
        Player other = jits[i];
        jits[i] = jits[i - 1];
        jits[i - 1] = other;
    }
}

static void lockstep_destroy(Lockstep *lockstep) {
    lockstep->player_count = lockstep->standing_count + lockstep->jit_count;
    FOR_EACH_PLAYER(player, lockstep) arena_destroy(&player->arena);
    arena_destroy(&lockstep->maker.arena);
}

// Traps fill the rest of the stretch.
static void set_code(Lockstep *lockstep, uint32_t address, uint32_t size, const Packet *packets, unsigned count) {
    uint32_t words[SEQUENCE_BYTES / 4];
    next_case(lockstep);
    for (unsigned i = 0; i < size / 4; i++) words[i] = TRAP0_WORD;
    for (unsigned i = 0; i < count; i++)
        memcpy(&words[(packets[i].address - address) / 4], packets[i].words, (size_t)4 * packets[i].word_count);
    for (unsigned i = 0; i < lockstep->standing_count + lockstep->jit_count; i++) // a later case may jump here
        memory_poke(lockstep->players[i].arena.memory, address, words, size);
    lockstep->packets = packets;
    lockstep->packet_count = count;
}

static void set_state(Lockstep *lockstep, const Cpu *state) {
    FOR_EACH_PLAYER(player, lockstep) {
        player->cpu = *state;
        player->cpu.memory = player->arena.memory;
        memory_poke(player->arena.memory, ARENA_DATA, lockstep->maker.data, ARENA_DATA_BYTES);
    }
}

static void expect_same(const Lockstep *lockstep, const Player *player, const char *what, uint64_t expected,
                        uint64_t got) {
    if (got == expected) return;
    for (unsigned i = 0; i < lockstep->packet_count; i++)
        fprintf(stderr, "%08x: %s\n", lockstep->packets[i].address,
                disassemble_packet(&lockstep->packets[i], NULL).text);
    ck_abort_msg("engine %d at host level %d: %s is %#llx, but the reference has %#llx, at pc %#x with stop %d",
                 player->options.kind, player->options.level, what, (unsigned long long)got,
                 (unsigned long long)expected, lockstep->players[0].cpu.reg[REG_PC], lockstep->players[0].stop);
}

#define EXPECT_SAME(field) expect_same(lockstep, player, #field, (uint64_t)reference->field, (uint64_t)player->field)

static void compare_outcome(const Lockstep *lockstep, const Player *reference, const Player *player) {
    EXPECT_SAME(stop);
    EXPECT_SAME(cpu.counters.packets);
    EXPECT_SAME(cpu.counters.instructions);
    EXPECT_SAME(cpu.counters.hvx_instructions);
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
    for (unsigned reg = REG_V0; reg < REG_VTMP; reg++) {
        const uint8_t *expected = cpu_vector(&reference->cpu, reg), *got = cpu_vector(&player->cpu, reg);
        size_t size = player->cpu.vector_bytes;
        if (memcmp(expected, got, size) != 0)
            compare_bytes(lockstep, player, register_name(reg).text, expected, got, size);
    }
}

static Stop run_and_compare(Lockstep *lockstep, uint64_t packets) {
    Player *reference = lockstep->players;
    uint8_t expected[ARENA_DATA_BYTES], got[ARENA_DATA_BYTES];
    FOR_EACH_PLAYER(player, lockstep) {
        player->stop = engine_run(player->arena.engine, &player->cpu, packets);
        memory_peek(player->arena.memory, ARENA_DATA, player == reference ? expected : got, ARENA_DATA_BYTES);
        if (player == reference) continue;
        compare_outcome(lockstep, reference, player);
        compare_registers(lockstep, reference, player);
        compare_bytes(lockstep, player, "the data", expected, got, ARENA_DATA_BYTES);
    }
    return reference->stop;
}

// Changes one of the things that random_state leaves at their usual values.
static void unsettle(Random *random, Cpu *cpu, const Packet *packet) {
    const Insn *last = &packet->insns[packet->insn_count - 1];
    switch (random_below(random, 6)) {
    case 0: cpu_write(cpu, REG_USR, cpu_read(cpu, REG_USR) | random_below(random, 32) << USR_TRAP_ENABLE_SHIFT); break;
    case 1: cpu->allow_misaligned = true; break;
    case 2: cpu->hvx_enabled = false; break;
    case 3: cpu->reg[REG_FRAMEKEY] = random_bits(random) & 0x18; break;
    case 4: cpu->reg[REG_FRAMELIMIT] = ARENA_DATA + random_below(random, ARENA_DATA_BYTES); break;
    default: cpu->reg[REG_RESERVATION] = cpu->reg[last->reg[1] % 32] | 1; break; // where a locked store has its Rs
    }
}

// The first access to a page may take an engine's slow path, so the case runs twice before it is varied.
static void compare_case(Lockstep *lockstep, uint32_t address, const Case *made) {
    Cpu state = made->before;
    set_code(lockstep, address, CASE_BYTES, &made->packet, 1);
    for (int run = 0; run < 3; run++) {
        if (run == 0 && !(made->packet.flags & ROW_FAULTS)) continue;
        if (run == 2) unsettle(&lockstep->maker.random, &state, &made->packet);
        set_state(lockstep, &state);
        run_and_compare(lockstep, 100);
    }
}

START_TEST(every_row_runs_as_on_the_reference) {
    Lockstep lockstep;
    lockstep_init(&lockstep, _i, 151);
    unsigned exercised[OPCODE_COUNT] = {0};
    uint32_t address = ARENA_CODE;
    for (Opcode row = 0; row < OPCODE_COUNT; row++) {
        if (!row_is_available(row, lockstep.maker.arch)) continue;
        for (int tries = 0; tries < CASES_PER_ROW || (!exercised[row] && tries < TRIES_PER_ROW); tries++) {
            Case made;
            random_case(&lockstep.maker, row, address, &made);
            compare_case(&lockstep, address, &made);
            FOR_EACH_INSN(insn, &made.packet) exercised[insn_opcode(insn)] += case_exercises(&made, insn);
            address += CASE_BYTES;
        }
    }
    for (Opcode row = 0; row < OPCODE_COUNT; row++)
        if (row_is_available(row, lockstep.maker.arch) || row_ends_loop(&isa_rows[row]))
            ck_assert_msg(exercised[row], "%s was never executed", isa_tag(row));
    lockstep_destroy(&lockstep);
}
END_TEST

// These have plans of their own, whose order against the rest of the packet matters.
START_TEST(usr_and_predicate_transfers_run_as_on_the_reference) {
    enum { WANTED = 1500 };
    Lockstep lockstep;
    lockstep_init(&lockstep, _i, 61);
    Random *random = &lockstep.maker.random;
    for (uint32_t done = 0, address = ARENA_CODE; done < WANTED;) {
        Case made;
        random_case(&lockstep.maker, done % 2 ? OP_A2_tfrcrr : OP_A2_tfrrcr, address, &made);
        const Insn *transfer = NULL;
        FOR_EACH_INSN(insn, &made.packet)
            if (memchr(insn->reg, done % 4 < 2 ? REG_USR : REG_P3_0, insn->row->reg_count)) transfer = insn;
        if (!transfer) continue;
        if (transfer->reg[0] == REG_USR && random_one_in(random, 2)) // a change that fast code can make
            made.before.reg[transfer->reg[1]] = cpu_read(&made.before, REG_USR) ^ (random_bits(random) & 0x8301);
        compare_case(&lockstep, address, &made);
        done++, address += CASE_BYTES;
    }
    lockstep_destroy(&lockstep);
}
END_TEST

typedef struct Sequence {
    uint32_t start;
    bool steady;       // one plain loop, mostly of accesses and address arithmetic, such as the JIT runs without checks
    uint32_t pointers; // bit n: Rn points into the data, and only memory accesses move it
    unsigned count;
    Packet packets[MAX_SEQUENCE];
    Case trial; // its `before` is the state that the next packet would meet
} Sequence;

static void aim_pointers(Random *random, const Sequence *sequence, Cpu *cpu) {
    for (unsigned reg = REG_R0; reg < REG_LR; reg++)
        if (sequence->pointers >> reg & 1) cpu->reg[reg] = ARENA_DATA + (random_below(random, ARENA_DATA_BYTES) & ~7u);
    cpu->reg[REG_LR] = cpu->reg[REG_SA0] = cpu->reg[REG_SA1] = sequence->start;
}

// Whether the trial's packet is likely to let a loop go on.
static bool is_tame(const Sequence *sequence) {
    const Case *trial = &sequence->trial;
    uint32_t pc = trial->after.reg[REG_PC];
    if (trial->stop) return false;
    for (unsigned reg = REG_R0; reg < REG_LR; reg++)
        if (sequence->pointers >> reg & 1 && trial->after.reg[reg] - ARENA_DATA >= ARENA_DATA_BYTES) return false;
    return trial->packet.flags & (ROW_DIRECT | ROW_HIDDEN) || pc == packet_next_address(&trial->packet) ||
           pc == sequence->start;
}

static void append_packet(CaseMaker *maker, Sequence *sequence, Opcode row, unsigned loop_ends) {
    Case *trial = &sequence->trial;
    PacketRequest request = {.row = row,
                             .companions = sequence->steady ? random_below(&maker->random, 2) : 3,
                             .loop_ends = loop_ends,
                             .arch = maker->arch,
                             .data = ARENA_DATA,
                             .data_bytes = ARENA_DATA_BYTES};
    request.address = sequence->count ? packet_next_address(&sequence->packets[sequence->count - 1]) : sequence->start;
    for (unsigned tries = 1;; tries++) {
        if (tries % 8 == 0) request.row = random_row(&maker->random, maker->arch);
        if (!random_packet(&maker->random, &request, &trial->packet)) continue;
        case_try(maker, trial);
        if (is_tame(sequence) || random_one_in(&maker->random, 100)) break;
    }
    sequence->packets[sequence->count++] = trial->packet;
    trial->before = trial->after;
}

// A body in a hardware loop or none, with a second hardware loop or a branch after it.
static void random_sequence(CaseMaker *maker, Sequence *sequence) {
    static const Opcode set_ups[] = {OP_J2_loop0i, OP_J2_loop0r, OP_J2_loop1i, OP_J2_ploop1si, OP_J2_ploop3sr};
    static const Opcode branches[] = {OP_J2_jump,
                                      OP_J2_jumpt,
                                      OP_J2_jumpfnew,
                                      OP_J2_jumprz,
                                      OP_J2_jumpr,
                                      OP_J4_cmpgtu_fp0_jump_t,
                                      OP_J4_cmpeq_f_jumpnv_t};
    Random *random = &maker->random;
    if (random_one_in(random, 3)) append_packet(maker, sequence, RANDOM_ITEM(random, set_ups), 0);
    for (unsigned body = random_below(random, 1 + random_below(random, MAX_SEQUENCE - 3)); body; body--)
        append_packet(maker, sequence, random_row(random, maker->arch), 0);
    append_packet(maker, sequence, random_row(random, maker->arch),
                  random_one_in(random, 2) ? 1 : random_below(random, 4));
    if (random_one_in(random, 3)) append_packet(maker, sequence, random_row(random, maker->arch), 2);
    append_packet(maker, sequence, RANDOM_ITEM(random, branches), 0);

    uint32_t targets[MAX_SEQUENCE];
    for (unsigned i = 0; i < sequence->count; i++) targets[i] = sequence->packets[i].address;
    for (unsigned i = 0; i < sequence->count; i++)
        aim_branches(random, &sequence->packets[i], maker->arch, targets,
                     random_one_in(random, 2) ? 1 : sequence->count);
}

static Opcode steady_row(CaseMaker *maker) {
    static const uint32_t kinds[] = {
        ROW_LINEAR, ROW_PRODUCT, ROW_LINEAR | ROW_FAULTS, ROW_LINEAR | ROW_FAULTS | ROW_HVX, ROW_HVX, 0};
    const uint32_t telling = ROW_LINEAR | ROW_PRODUCT | ROW_FAULTS | ROW_HVX | ROW_BRANCH | ROW_COMPOUND | ROW_SYSTEM;
    uint32_t kind = RANDOM_ITEM(&maker->random, kinds);
    Opcode row;
    do row = random_row(&maker->random, maker->arch);
    while ((isa_rows[row].flags & telling) != kind);
    return row;
}

static void steady_sequence(CaseMaker *maker, Sequence *sequence) {
    static const Opcode branches[] = {OP_J2_jump, OP_J2_jumprz, OP_J4_cmpeq_fp0_jump_t};
    Random *random = &maker->random;
    for (unsigned body = 1 + random_below(random, 6); body; body--)
        append_packet(maker, sequence, steady_row(maker), 0);
    if (random_one_in(random, 4))
        append_packet(maker, sequence, RANDOM_ITEM(random, branches), 0);
    else
        append_packet(maker, sequence, steady_row(maker), 1 + random_below(random, 3));
    for (unsigned i = 0; i < sequence->count; i++)
        aim_branches(random, &sequence->packets[i], maker->arch, &sequence->start, 1);
}

// As a signal handler might: mends the pointers, and goes on from some packet.
static void resume(Lockstep *lockstep, const Sequence *sequence) {
    Random *random = &lockstep->maker.random;
    Cpu *mended = &lockstep->players[0].cpu;
    aim_pointers(random, sequence, mended);
    mended->reg[REG_PC] = sequence->packets[random_below(random, sequence->count)].address;
    mended->reg[REG_LC0] = random_below(random, 40);
    FOR_EACH_PLAYER(player, lockstep) memmove(player->cpu.reg, mended->reg, REG_SCALAR_END * sizeof *mended->reg);
}

static void protect_data(Lockstep *lockstep, uint32_t offset, uint32_t size, unsigned permissions) {
    FOR_EACH_PLAYER(player, lockstep) memory_protect(player->arena.memory, ARENA_DATA + offset, size, permissions);
}

static void compare_sequence(Lockstep *lockstep, const Sequence *sequence) {
    Random *random = &lockstep->maker.random;
    for (int run = 0; run < RUNS_PER_SEQUENCE; run++) {
        bool inject = random_one_in(random, 6);
        if (inject)
            protect_data(lockstep, PAGE_BYTES * random_below(random, 2), PAGE_BYTES,
                         random_one_in(random, 2) ? ACCESS_READ : ACCESS_NONE);
        if (run_and_compare(lockstep, 1 + random_below(random, random_one_in(random, 3) ? 6
                                                               : sequence->steady       ? 1000
                                                                                        : 120)))
            resume(lockstep, sequence);
        if (inject) protect_data(lockstep, 0, ARENA_DATA_BYTES, ACCESS_READ | ACCESS_WRITE);
    }
}

static bool enters_function(void *context, uint32_t from, uint32_t to) { return !context && (from ^ to) % 12 == 8; }

static void start_counting(Lockstep *lockstep) {
    FOR_EACH_PLAYER(player, lockstep) {
        player->tally = tally_create(&(TallyOptions){.times_calls = true, .enters_function = enters_function});
        engine_count(player->arena.engine, player->tally, 0);
    }
}

static uint64_t digest_of_counts(Player *player) {
    engine_count(player->arena.engine, NULL, 0);
    size_t count;
    const PacketTally **packets = tally_finish(player->tally, &count);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        digest = (digest * 31 + packets[i]->address) * 31 + packets[i]->runs;
        for (const Edge *edge = packets[i]->edges; edge; edge = edge->next)
            if (edge->count)
                digest = ((digest * 31 + edge->target + edge->branch) * 31 + edge->count) * 31 + edge->inclusive;
    }
    free(packets);
    tally_destroy(player->tally);
    return digest;
}

static void compare_counts(Lockstep *lockstep) {
    uint64_t expected = digest_of_counts(lockstep->players);
    FOR_EACH_PLAYER(player, lockstep)
        if (player != lockstep->players) expect_same(lockstep, player, "the tally", expected, digest_of_counts(player));
}

static void compare_loops(int machine, bool steady) {
    Lockstep lockstep;
    lockstep_init(&lockstep, machine, steady ? 4 : 47);
    Random *random = &lockstep.maker.random;
    uint32_t start = ARENA_CODE + SEQUENCE_BYTES - 16; // so that some sequences cross into the next page
    for (int i = 0; i < (steady ? STEADY_LOOPS : SEQUENCES); i++) {
        if (!random_one_in(random, 8)) start += SEQUENCE_BYTES; // The rest overwrite code that has run.
        Sequence sequence = {.start = start, .steady = steady, .pointers = 1u << REG_SP};
        for (int j = 0; j < 14; j++) sequence.pointers |= 1u << random_below(random, REG_LR);
        Cpu state;
        random_state(&lockstep.maker, &state);
        aim_pointers(random, &sequence, &state);
        state.reg[REG_PC] = start;
        state.reg[REG_LC0] = random_below(random, 40);
        sequence.trial.before = state;
        (steady ? steady_sequence : random_sequence)(&lockstep.maker, &sequence);
        if (random_one_in(random, 4)) unsettle(random, &state, &sequence.packets[0]);
        set_code(&lockstep, start, SEQUENCE_BYTES, sequence.packets, sequence.count);
        set_state(&lockstep, &state);
        bool counts = i % 3 == 0;
        if (counts) start_counting(&lockstep);
        compare_sequence(&lockstep, &sequence);
        if (counts) compare_counts(&lockstep);
    }
    lockstep_destroy(&lockstep);
}

START_TEST(loops_run_as_on_the_reference) { compare_loops(_i, false); }
END_TEST

START_TEST(steady_loops_run_as_on_the_reference) { compare_loops(_i, true); }
END_TEST

// The JIT drops checks on the strength of this flag, which the generator reads off the syntax.
START_TEST(linear_rows_are_linear) {
    Random random = {1};
    unsigned checked = 0;
    for (const Row *row = isa_rows; row < isa_rows + OPCODE_COUNT; row++) {
        if (!(row->flags & (ROW_LINEAR | ROW_PRODUCT)) || row->flags & ROW_FAULTS) continue;
        for (int trial = 0; trial < 64; trial++, checked++) {
            uint32_t values[3][MAX_REGS], imm = random_below(&random, 32);
            unsigned varying = row->flags & ROW_PRODUCT ? 1u << random_below(&random, row->reg_count) : UINT8_MAX;
            if (row->flags & ROW_GUARDED) varying &= ~(1u << row->guard);
            for (unsigned i = 0; i < MAX_REGS; i++) {
                uint32_t first = random_bits(&random), step = varying >> i & 1 ? random_bits(&random) : 0;
                for (unsigned n = 0; n < 3; n++) values[n][i] = first + n * step;
            }
            for (unsigned n = 0; n < 3; n++) {
                void *reg[MAX_REGS];
                for (unsigned i = 0; i < MAX_REGS; i++) reg[i] = &values[n][i];
                staged_semantics(row, 128)(&(Context){0}, reg, imm, imm);
            }
            for (unsigned i = 0; i < row->reg_count; i++)
                ck_assert_msg(values[2][i] - values[1][i] == values[1][i] - values[0][i], "%s",
                              isa_tag((Opcode)(row - isa_rows)));
        }
    }
    ck_assert_uint_gt(checked, 0);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("random packets");
    TCase *tests = tcase_create("engines");
    tcase_add_loop_test(tests, every_row_runs_as_on_the_reference, 0, COUNT_OF(machines));
    tcase_add_loop_test(tests, usr_and_predicate_transfers_run_as_on_the_reference, 1, 3);
    tcase_add_loop_test(tests, loops_run_as_on_the_reference, 0, COUNT_OF(machines));
    tcase_add_loop_test(tests, steady_loops_run_as_on_the_reference, 0, COUNT_OF(machines));
    tcase_add_test(tests, linear_rows_are_linear);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
