// Random packets together with states in which they do something: addresses that are mapped, branches that land.
#pragma once

#include "tests/unit/random_packet.h"
#include "exec/engine.h"

enum {
    ARENA_CODE = 0x10000000,
    ARENA_CODE_BYTES = 0x1000000,
    ARENA_DATA = 0x20000000,
    ARENA_DATA_BYTES = 2 * PAGE_BYTES,
};

// A case has a stretch of code to itself. Its branches go to the two landings, and its returns to ARENA_CODE, the first
// case's back landing. There is as much room after the packet as at a landing.
enum { CASE_BACK_LANDING = 0, CASE_PACKET = 24, CASE_FORWARD_LANDING = 56, CASE_BYTES = 72 };

// A memory with the arena mapped, and an engine to run there.
typedef struct Arena {
    Memory *memory;
    Engine *engine;
} Arena;

// Tries packets on the reference engine, only to choose their inputs.
typedef struct CaseMaker {
    Random random;
    Arch arch;
    unsigned vector_bytes;
    Arena arena;
    uint8_t data[ARENA_DATA_BYTES]; // what every case finds at ARENA_DATA
    uint8_t vector_pool[4096];
} CaseMaker;

typedef struct Case {
    Packet packet;
    CpuStop stop; // how the trial ended
    Cpu before, after;
} Case;

Arena arena_create(EngineOptions options);
void arena_destroy(Arena *arena);

void case_maker_init(CaseMaker *maker, uint64_t seed, Arch arch, unsigned vector_bytes);

// Edge values everywhere, any rounding mode, and no floating-point trap enabled.
void random_state(CaseMaker *maker, Cpu *cpu);

// Changes one of the things that random_state leaves at their usual values.
void unsettle(Random *random, Cpu *cpu, const Packet *packet);

// Runs made->packet from made->before, and leaves the memory's data as it was.
void case_try(CaseMaker *maker, Case *made);

// A packet that holds the row, in the stretch at `address`. Most cases complete, and the rest fault.
void random_case(CaseMaker *maker, Opcode row, uint32_t address, Case *made);

bool case_has_landed(const Case *made);

// Whether the trial ran this instruction with its guard true, or else refused it for lack of privilege.
bool case_exercises(const Case *made, const Insn *insn);
