// Threaded code: each operation's handler ends by jumping to the next one's.
#pragma once

#include "exec/cpu/cpu.h"

// Why threaded code returned. PC and Cpu.runner.fuel are then up to date.
typedef enum BlockExit {
    EXIT_LOOKUP,    // the fuel ran out
    EXIT_REGION,    // the same in optimised code, or it did not find its target in the jump cache
    EXIT_MISSED,    // through the indirect exit Cpu.runner.op, whose target is not in the jump cache
    EXIT_UNLINKED,  // through the exit Cpu.runner.op, which has no link yet
    EXIT_SLOW_PATH, // the packet at PC has had no effect and needs the reference engine
    EXIT_WARM,      // at the head of the block Cpu.runner.op, which deserves compiling
} BlockExit;

// Three counts run down in one word, so that a block pays for all with one subtraction. Packets are on top: the fuel
// is negative once they run out.
typedef int64_t Fuel;
enum { FUEL_INSTRUCTION_SHIFT = 21, FUEL_PACKET_SHIFT = 42, FUEL_MAX_PACKETS = 1 << 18 };

static inline Fuel fuel_cost(unsigned packets, unsigned instructions, unsigned hvx_instructions) {
    return (Fuel)packets << FUEL_PACKET_SHIFT | (Fuel)instructions << FUEL_INSTRUCTION_SHIFT | hvx_instructions;
}

typedef struct Op Op;
#define HANDLER_PARAMETERS Cpu *cpu, Op *op, Fuel fuel, const SoftTlb *map
typedef BlockExit Handler(HANDLER_PARAMETERS);

struct Op {
    Handler *run;
    union {
        struct { // an instruction
            uint8_t slot[MAX_REGS];
            uint32_t imm[MAX_IMMS];
            uint32_t packet;                                 // its address, in case a check fails,
            uint8_t packets, instructions, hvx_instructions; // and what the block has run before it
        };
        struct { // an exit: the end of a block, or the op after a branch
            Fuel cost;
            Op *link;        // the exit itself until the engine links it
            uint32_t target; // of a loop's end, the likely one; of an indirect branch, nothing
            uint32_t site;   // the stitcher's number for it
        };
        struct { // the head of a block that may be compiled
            uint32_t address;
            uint32_t hot_threshold; // runs left before EXIT_WARM
        };
    };
};

enum { JUMP_CACHE_ENTRIES = 1 << 12 };

typedef struct JumpEntry {
    uint32_t address;
    Op *op;
} JumpEntry;

static inline unsigned jump_cache_index(uint32_t address) { return address / 4 % JUMP_CACHE_ENTRIES; }

// Handlers for the ops that are not instructions.
Handler run_exit, run_unlinked, run_missed, run_slow_path, run_head;
