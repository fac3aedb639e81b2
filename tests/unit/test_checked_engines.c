// Under the checker, every fast engine must leave the shadows and make the findings that the reference engine does.
// In the environment, RANDOM_SEED picks other packets, and CHECKED_LOOPS says how many loops of each kind.
#include "tests/unit/lockstep.h"
#include "tests/unit/suite.h"
#include "exec/jit/unit.h"

static unsigned from_environment(const char *name, unsigned otherwise) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 0) : otherwise;
}

static void start(Lockstep *lockstep, int machine, unsigned checks) {
    lockstep_init(lockstep, from_environment("RANDOM_SEED", 1) * LOCKSTEP_MACHINES + (unsigned)machine);
    lockstep_add_level(lockstep, host_best_level());
    lockstep_add_checkers(lockstep, checks);
}

static void finish(Lockstep *lockstep) {
    for (const Player *player = lockstep->players + 1; player < lockstep->players + lockstep->player_count; player++) {
        EngineStatistics did = engine_statistics(player->arena.engine);
        ck_assert_uint_gt(player->options.kind == ENGINE_INTERP ? did.fast_packets : did.compiled_packets, 0);
        if (player->options.kind == ENGINE_JIT) ck_assert_uint_gt(did.stretches, 0);
    }
    ck_assert_uint_gt(lockstep->logs_with_findings, 0);
    lockstep_destroy(lockstep);
}

// The first access to a page may take the slow path, so each case runs twice.
START_TEST(every_row_is_checked_alike) {
    Lockstep lockstep;
    start(&lockstep, _i, CHECK_DEFAULT);
    uint32_t address = ARENA_CODE;
    for (Opcode row = 0; row < OPCODE_COUNT; row++) {
        if (!row_is_available(row, lockstep.maker.arch)) continue;
        Case made;
        random_case(&lockstep.maker, row, address, &made);
        set_code(&lockstep, address, CASE_BYTES, &made.packet, 1);
        for (int run = 0; run < 2; run++) {
            set_state(&lockstep, &made.before);
            run_and_compare(&lockstep, TRACE_MAX_PACKETS + 200);
        }
        address += CASE_BYTES;
    }
    finish(&lockstep);
}
END_TEST

START_TEST(loops_are_checked_alike) {
    void (*const kinds[])(CaseMaker *, Sequence *) = {random_sequence, steady_sequence, long_sequence, vector_sequence,
                                                      permute_sequence};
    Lockstep lockstep;
    start(&lockstep, _i, _i == 4 ? CHECK_DEFAULT & ~CHECK_UNINIT : _i == 2 ? CHECK_UNINIT : CHECK_DEFAULT);
    for (unsigned i = 0; i < from_environment("CHECKED_LOOPS", 4) * COUNT_OF(kinds); i++) {
        uint32_t address = ARENA_CODE + (i + 1) * SEQUENCE_BYTES;
        Sequence sequence;
        Cpu state;
        begin_sequence(&lockstep.maker, &sequence, address, kinds[i % COUNT_OF(kinds)] == steady_sequence, &state);
        kinds[i % COUNT_OF(kinds)](&lockstep.maker, &sequence);
        set_code(&lockstep, address, SEQUENCE_BYTES, sequence.packets, sequence.count);
        set_state(&lockstep, &state);
        compare_sequence(&lockstep, &sequence, i % 3 == 0);
    }
    finish(&lockstep);
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("checker");
    tcase_add_loop_test(tests, every_row_is_checked_alike, 3, 4);
    tcase_add_loop_test(tests, loops_are_checked_alike, 0, LOCKSTEP_MACHINES);
    return run_suite("checked engines", tests);
}
