// An op is one step of a block: the interpreter runs it, and the compiler reads it. Between any two ops the whole state
// is in the Cpu, so compiled code can hand over to the interpreter in the middle of a packet.
#pragma once

#include "exec/cpu/state.h"

// Why fast code returned to the engine. PC and Cpu.runner.fuel are then up to date.
typedef enum BlockExit {
    EXIT_LOOKUP,    // the fuel ran out, or the target is not in the jump cache
    EXIT_UNLINKED,  // through the exit Cpu.runner.op, which has no link yet
    EXIT_SLOW_PATH, // the packet at PC has had no effect and needs the reference engine
    EXIT_HOT,       // at the head of a block that has run often enough for the next level of compiling
    EXIT_UNSTEADY,  // at the head of a block, because compiled code has bailed out at Cpu.runner.unsteady too often
} BlockExit;

// Three counts run down in one word, so that a block pays for all with one subtraction. Packets are on top: the fuel
// is negative once they run out.
typedef int64_t Fuel;
enum { FUEL_INSTRUCTION_SHIFT = 21, FUEL_PACKET_SHIFT = 42, FUEL_MAX_PACKETS = 1 << 18 };

static inline Fuel fuel_cost(unsigned packets, unsigned instructions, unsigned hvx_instructions) {
    return (Fuel)packets << FUEL_PACKET_SHIFT | (Fuel)instructions << FUEL_INSTRUCTION_SHIFT | hvx_instructions;
}

static inline unsigned fuel_packets(Fuel cost) { return (unsigned)(cost >> FUEL_PACKET_SHIFT); }

typedef struct Op Op;
#define HANDLER_PARAMETERS Cpu *cpu, Op *op, Fuel fuel, const SoftTlb *map
typedef BlockExit Handler(HANDLER_PARAMETERS); // `fuel` is as it was at the start of the block

struct Op {
    Handler *run;
    union {
        struct { // an instruction, or any other op but those below
            union {
                uint8_t slot[MAX_REGS];
                struct Jump *jump; // of ORIGIN_COUNT, or NULL
                const Op *subject; // of ORIGIN_INSPECT
            };
            union {
                uint32_t imm[MAX_IMMS];
                const struct Watch *watch; // of ORIGIN_WATCH
                const struct Way *way;     // of ORIGIN_COUNT and ORIGIN_END, or NULL
            };
            uint32_t packet;                                 // its address, in case a check fails,
            uint8_t packets, instructions, hvx_instructions; // and what the block has run before it
            uint8_t bailouts;                                // times that compiled code has handed over here
        };
        struct { // an exit: the end of a block, or the op after a branch
            Fuel cost;
            Op *link;        // a head, or the exit itself until the engine links it
            uint32_t target; // of a loop's end, the likely one; of an indirect branch, nothing
            uint32_t site;   // the compiler's number for its counter, or 0
        };
        struct { // the head of a block
            uint32_t address;
            uint32_t countdown; // interpreted runs left before EXIT_HOT
            Op *body;
            const void *code; // compiled, or NULL
        };
    };
};

// What the block has run before this op's packet.
static inline Fuel cost_before(const Op *op) { return fuel_cost(op->packets, op->instructions, op->hvx_instructions); }

// What an op was made from.
typedef struct Origin {
    uint16_t opcode; // or one of the kinds below
    uint8_t mode;    // Mode
} Origin;

enum {
    ORIGIN_EXIT = OPCODE_COUNT,
    ORIGIN_END,       // takes the exit after it
    ORIGIN_SLOW_PATH, // ends the block at a packet that cannot be planned
    ORIGIN_COUNT,     // counts the branch after it for a profile, or times it
    ORIGIN_CLOCK,     // brings the counter in slots 0 and 1 up to date
    ORIGIN_WATCH,     // shows a tool the packet's sources, which are in its slots

    // The checker's, which may send their packet to the slow path.
    ORIGIN_SERVE,   // does the work of a function that it replaces
    ORIGIN_REQUIRE, // the first imm[0] slots must be defined
    ORIGIN_GROW,    // the stack, by imm[0] bytes
    ORIGIN_INSPECT, // imm[0] has its subject's opcode and its duties, and imm[1] the packet's growth of the stack
};

enum { DUTIES_SHIFT = 16 };
static inline uint16_t inspected_opcode(const Op *op) { return (uint16_t)op->imm[0]; }
static inline unsigned inspected_duties(const Op *op) { return op->imm[0] >> DUTIES_SHIFT; }

enum { JUMP_CACHE_ENTRIES = 1 << 12 };

typedef struct JumpEntry {
    uint32_t address;
    Op *op; // a head
} JumpEntry;

static inline unsigned jump_cache_index(uint32_t address) { return address / 4 % JUMP_CACHE_ENTRIES; }
