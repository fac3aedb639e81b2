// What the engines need of the checker. Its exact logic is in sim/check/, behind these functions. Fast code only
// filters, and moves shadows about where that is plain.
#pragma once

#include "exec/cpu/state.h"
#include "decode/packet.h"

typedef enum CheckKind {
    CHECK_HEAP = 1 << 0,
    CHECK_STACK = 1 << 1,
    CHECK_UNINIT = 1 << 2,
    CHECK_ALIGN = 1 << 3,
    CHECK_LEAKS = 1 << 4,
    CHECK_SATURATION = 1 << 5,
    CHECK_VTCM = 1 << 6,
    CHECK_ALL = (1 << 7) - 1,
    CHECK_DEFAULT = CHECK_HEAP | CHECK_STACK | CHECK_UNINIT | CHECK_ALIGN,
    CHECK_OF_FRAMES = CHECK_STACK | CHECK_UNINIT, // those that follow the stack pointer
} CheckKind;

// An access is below the stack pointer only if it is this near.
enum { DEAD_STACK_BYTES = 64 << 10 };

// Maps with a byte for each of the guest's, by virtual address.
typedef enum ShadowMap {
    MAP_FORBIDDEN, // not zero in a red zone or a freed block
    MAP_UNDEFINED, // a one for each undefined bit
    MAP_COUNT,
} ShadowMap;

// What is to be done about one op of a plan, just before it runs.
typedef enum Duty {
    DUTY_FILTER = 1 << 0,    // look for findings; the packet has had no effect yet
    DUTY_STRICT = 1 << 1,    // with that: what it loads decides something, and so must be defined
    DUTY_PROPAGATE = 1 << 2, // give its results their shadows
} Duty;

typedef struct Inspection {
    const Row *row;
    const uint8_t *slot;
    const uint32_t *imm;
    uint32_t packet;
    uint32_t growth; // of the stack, in that packet
    unsigned duties;
} Inspection;

typedef struct Inspector Inspector;
struct Inspector {
    unsigned checks;
    int64_t distances[MAP_COUNT]; // from the guest's memory; a page of the soft TLB is always there in each

    // For planning. A function that it replaces becomes `serve` and a return.
    bool (*replaces)(const Inspector *inspector, uint32_t address);
    bool (*means_rounding)(const Inspector *inspector, uint32_t packet);

    // For fast code. False sends the packet to the slow path, and then nothing has been changed.
    bool (*serve)(Inspector *inspector, Cpu *cpu, uint32_t address);
    bool (*grow_stack)(Inspector *inspector, Cpu *cpu, uint32_t bytes);
    bool (*inspect)(Inspector *inspector, Cpu *cpu, const Inspection *inspection);

    // For the reference engine, in this order. False is a finding, which has set Cpu.event. `begin` may replace the
    // packet. An instruction's operands are its inputs at the time, and later its results.
    bool (*begin)(Inspector *inspector, Cpu *cpu, Packet *packet);
    bool (*instruction)(Inspector *inspector, const Insn *insn, void *const *operands);
    bool (*finish)(Inspector *inspector);
};
