// Random loops and runs of packets, with pointers that mostly stay in the data.
#pragma once

#include "tests/unit/random_case.h"

enum {
    MAX_SEQUENCE = 12, // packets; the shortest branch offsets must span it
    LONG_SEQUENCE = 46,
    SEQUENCE_BYTES = 768,
};

typedef struct Sequence {
    uint32_t start;
    bool steady;       // one plain loop, whose checks and guesses the compiler can hoist
    uint32_t pointers; // bit n: Rn points into the data, and only memory accesses move it
    unsigned count;
    Packet packets[LONG_SEQUENCE];
    Case trial;    // its `before` is the state that the next packet would meet
    unsigned runs; // each with a budget of its own
} Sequence;

// An empty sequence, and the state in which it is to start.
void begin_sequence(CaseMaker *maker, Sequence *sequence, uint32_t start, bool steady, Cpu *state);

void aim_pointers(Random *random, const Sequence *sequence, Cpu *cpu);

uint32_t sequence_end(const Sequence *sequence);

// Adds a packet that is likely to let a loop go on. It holds the row, unless that proves hard.
void append_packet(CaseMaker *maker, Sequence *sequence, Opcode row, unsigned loop_ends);

// A row for a steady loop.
Opcode steady_row(CaseMaker *maker);

// A vector load or store, or any other HVX row, or with `permutes` one of that unit.
Opcode vector_row(CaseMaker *maker, bool permutes);

// These fill an empty sequence. A long one is of scalar code, with more values than the host has registers. The last
// two are plain loops of HVX.
void random_sequence(CaseMaker *maker, Sequence *sequence);
void steady_sequence(CaseMaker *maker, Sequence *sequence);
void long_sequence(CaseMaker *maker, Sequence *sequence);
void vector_sequence(CaseMaker *maker, Sequence *sequence);
void permute_sequence(CaseMaker *maker, Sequence *sequence);
