// Runs code on several engines, and aborts with a message as soon as one differs from the reference.
#pragma once

#include "tests/unit/bare_checker.h"
#include "tests/unit/random_sequence.h"
#include "sim/core/cycle_model.h"
#include "exec/profile/profile.h"

enum { LOCKSTEP_MACHINES = 5, MAX_PLAYERS = 6 + HOST_LEVEL_COUNT };

typedef struct Player {
    EngineOptions options;
    Arena arena;
    CpuStop stop;
    Cpu cpu;
    Profile *profile;
    CycleModel *timing;   // or NULL
    BareChecker *checker; // or NULL
} Player;

// Engines that get the same code, state and budgets. The first is the reference.
typedef struct Lockstep {
    CaseMaker maker;
    Player players[MAX_PLAYERS];
    unsigned player_count;
    uint32_t code, code_bytes;
    const Packet *packets; // the code, for the failure message
    unsigned packet_count;
    unsigned logs_with_findings;
} Lockstep;

// With the reference engine and the compiler. The seed's remainder picks the core and the vector length.
void lockstep_init(Lockstep *lockstep, uint64_t seed);
void lockstep_init_avx512(Lockstep *lockstep, uint64_t seed); // with only the compilers that use AVX-512
void lockstep_destroy(Lockstep *lockstep);

// Adds the interpreter at this level.
void lockstep_add_level(Lockstep *lockstep, HostLevel level);

// From now on each player has a timing model, with caches so small that they keep missing, and cycles are compared too.
void lockstep_add_timing(Lockstep *lockstep);

// Gives each engine so far a checker. Their shadows and findings are then compared too.
void lockstep_add_checkers(Lockstep *lockstep, unsigned checks);

// What an engine has failed to do, so that agreeing with the reference proves nothing; or NULL.
const char *idle_engine(const Lockstep *lockstep, bool loops);

// Starts a case. Traps fill the rest of the stretch.
void set_code(Lockstep *lockstep, uint32_t address, uint32_t size, const Packet *packets, unsigned count);
void set_state(Lockstep *lockstep, const Cpu *state);
void protect_pages(Lockstep *lockstep, uint32_t address, uint32_t size, unsigned permissions);

CpuStop run_and_compare(Lockstep *lockstep, uint64_t packets);

// Several runs, with pages that come and go; if it `counts`, the engines' profiles are compared too.
void compare_sequence(Lockstep *lockstep, const Sequence *sequence, bool counts);
