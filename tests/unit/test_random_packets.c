// Every fast engine must do just what the reference engine does, on random packets and on loops of them.
// In the environment, RANDOM_SEED picks other packets.
// The argument --avx512 keeps to HVX and to the engines that use AVX-512, since an emulated host is slow.
#include "tests/unit/lockstep.h"
#include "tests/unit/suite.h"
#include "exec/jit/unit.h"

#include <stdio.h>
#include <string.h>

enum {
    CASES_PER_ROW = 4,
    TRIES_PER_ROW = 400,
    SEQUENCES = 1000,
    STEADY_LOOPS = 160,
    LONG_LOOPS = 120,
    VECTOR_LOOPS = 200
};

static bool only_avx512, is_timed;

static void start_lockstep(Lockstep *lockstep, int machine) {
    const char *seed = getenv("RANDOM_SEED");
    uint64_t number = (seed ? strtoull(seed, NULL, 0) : 1) * LOCKSTEP_MACHINES + (unsigned)machine;
    (only_avx512 ? lockstep_init_avx512 : lockstep_init)(lockstep, number);
    for (HostLevel level = only_avx512 ? HOST_AVX512BW : HOST_BASELINE; level <= host_best_level(); level++)
        lockstep_add_level(lockstep, level);
    if (is_timed) lockstep_add_timing(lockstep);
    ck_assert_msg(!only_avx512 || host_best_level() == HOST_AVX512, "this processor lacks avx512");
}

static void finish_lockstep(Lockstep *lockstep, bool loops) {
    const char *problem = idle_engine(lockstep, loops);
    ck_assert_msg(!problem, "%s", problem);
    lockstep_destroy(lockstep);
}

// The first access to a page may take an engine's slow path, so the case runs twice before it is varied.
static void compare_case(Lockstep *lockstep, uint32_t address, const Case *made) {
    Cpu state = made->before;
    set_code(lockstep, address, CASE_BYTES, &made->packet, 1);
    for (int run = 0; run < 3; run++) {
        if (run == 0 && !(made->packet.flags & ROW_FAULTS)) continue;
        if (run == 2) unsettle(&lockstep->maker.random, &state, &made->packet);
        set_state(lockstep, &state);
        run_and_compare(lockstep, TRACE_MAX_PACKETS + 200);
    }
}

static bool is_wanted(Opcode row) { return !only_avx512 || isa_rows[row].flags & ROW_HVX; }

START_TEST(every_row_runs_as_on_the_reference) {
    Lockstep lockstep;
    start_lockstep(&lockstep, _i);
    unsigned exercised[OPCODE_COUNT] = {0};
    uint32_t address = ARENA_CODE;
    for (Opcode row = 0; row < OPCODE_COUNT; row++) {
        if (!is_wanted(row) || !row_is_available(row, lockstep.maker.arch)) continue;
        for (int tries = 0; tries < CASES_PER_ROW || (!exercised[row] && tries < TRIES_PER_ROW); tries++) {
            Case made;
            random_case(&lockstep.maker, row, address, &made);
            compare_case(&lockstep, address, &made);
            FOR_EACH_INSN(insn, &made.packet) exercised[insn_opcode(insn)] += case_exercises(&made, insn);
            address += CASE_BYTES;
        }
    }
    for (Opcode row = 0; row < OPCODE_COUNT; row++)
        if (is_wanted(row) && (row_is_available(row, lockstep.maker.arch) || row_ends_loop(&isa_rows[row])))
            ck_assert_msg(exercised[row], "%s was never executed", isa_tag(row));
    finish_lockstep(&lockstep, false);
}
END_TEST

// These have plans of their own, whose order against the rest of the packet matters.
START_TEST(usr_and_predicate_transfers_run_as_on_the_reference) {
    enum { WANTED = 1500 };
    Lockstep lockstep;
    start_lockstep(&lockstep, _i);
    Random *random = &lockstep.maker.random;
    for (uint32_t done = 0, address = ARENA_CODE; done < WANTED;) {
        Case made;
        random_case(&lockstep.maker, done % 2 ? OP_A2_tfrcrr : OP_A2_tfrrcr, address, &made);
        const Insn *transfer = NULL;
        FOR_EACH_INSN(insn, &made.packet)
            if (memchr(insn->reg, done % 4 < 2 ? REG_USR : REG_P3_0, insn->row->reg_count)) transfer = insn;
        if (!transfer) continue;
        if (transfer->reg[0] == REG_USR && random_one_in(random, 2)) // a change that fast code can make
            made.before.reg[transfer->reg[1]] = cpu_read(&made.before, REG_USR) ^ (random_bits(random) & 0xc0833f);
        compare_case(&lockstep, address, &made);
        done++, address += CASE_BYTES;
    }
    finish_lockstep(&lockstep, false);
}
END_TEST

static void compare_loops(int machine, void (*fill)(CaseMaker *, Sequence *), int count) {
    bool steady = fill == steady_sequence;
    Lockstep lockstep;
    start_lockstep(&lockstep, machine);
    Random *random = &lockstep.maker.random;
    uint32_t start = ARENA_CODE + SEQUENCE_BYTES - 16; // so that some sequences cross into the next page
    for (int i = 0; i < count; i++) {
        if (!random_one_in(random, 8)) start += SEQUENCE_BYTES; // The rest overwrite code that has run.
        Sequence sequence;
        Cpu state;
        begin_sequence(&lockstep.maker, &sequence, start, steady, &state);
        fill(&lockstep.maker, &sequence);
        if (!random_one_in(random, 4)) state.reg[REG_LPCFG] = 0; // as compiled code guesses
        if (random_one_in(random, 4)) unsettle(random, &state, &sequence.packets[0]);
        set_code(&lockstep, start, SEQUENCE_BYTES, sequence.packets, sequence.count);
        set_state(&lockstep, &state);
        compare_sequence(&lockstep, &sequence, i % 3 == 0);
    }
    for (const Player *player = lockstep.players; player < lockstep.players + lockstep.player_count; player++) {
        EngineStatistics did = engine_statistics(player->arena.engine);
        if (is_timed || (player->options.kind != ENGINE_AUTO && player->options.kind != ENGINE_JIT)) continue;
        if (fill == long_sequence) ck_assert(did.spills);
        if (fill != vector_sequence && fill != permute_sequence) continue;
        ck_assert_uint_gt(did.stretches, count / 2);
        if (player->options.level == HOST_AVX2) ck_assert(did.vector_spills); // 32 registers seldom run out
    }
    finish_lockstep(&lockstep, true);
}

START_TEST(loops_run_as_on_the_reference) { compare_loops(_i, random_sequence, SEQUENCES); }
END_TEST

START_TEST(steady_loops_run_as_on_the_reference) { compare_loops(_i, steady_sequence, STEADY_LOOPS); }
END_TEST

START_TEST(long_loops_run_as_on_the_reference) { compare_loops(_i, long_sequence, LONG_LOOPS); }
END_TEST

START_TEST(vector_loops_run_as_on_the_reference) { compare_loops(_i, vector_sequence, VECTOR_LOOPS); }
END_TEST

START_TEST(loops_of_permutes_run_as_on_the_reference) { compare_loops(_i, permute_sequence, VECTOR_LOOPS); }
END_TEST

START_TEST(loops_take_the_same_cycles_as_on_the_reference) {
    is_timed = true;
    compare_loops(_i, random_sequence, SEQUENCES / 8);
    compare_loops(_i, steady_sequence, STEADY_LOOPS / 8);
    compare_loops(_i, vector_sequence, VECTOR_LOOPS / 8);
    is_timed = false;
}
END_TEST

int main(int argc, char **argv) {
    only_avx512 = argc > 1 && !strcmp(argv[1], "--avx512");
    TCase *tests = tcase_create("engines");
    tcase_add_loop_test(tests, every_row_runs_as_on_the_reference, 0, LOCKSTEP_MACHINES);
    if (!only_avx512) {
        tcase_add_loop_test(tests, usr_and_predicate_transfers_run_as_on_the_reference, 1, 3);
        tcase_add_loop_test(tests, loops_run_as_on_the_reference, 0, LOCKSTEP_MACHINES);
        tcase_add_loop_test(tests, steady_loops_run_as_on_the_reference, 0, LOCKSTEP_MACHINES);
        tcase_add_loop_test(tests, long_loops_run_as_on_the_reference, 0, LOCKSTEP_MACHINES);
        tcase_add_loop_test(tests, loops_take_the_same_cycles_as_on_the_reference, 0, LOCKSTEP_MACHINES);
    }
    tcase_add_loop_test(tests, vector_loops_run_as_on_the_reference, 0, LOCKSTEP_MACHINES);
    tcase_add_loop_test(tests, loops_of_permutes_run_as_on_the_reference, 0, LOCKSTEP_MACHINES);
    for (HostLevel level = host_best_level() + 1; level < HOST_LEVEL_COUNT; level++)
        printf("not run: host level %s, which this processor lacks\n", host_level_name(level));
    return run_suite("random packets", tests);
}
