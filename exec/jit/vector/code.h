// Vector code as the back end gets it.
//
// A stretch is a run of ops that happens either whole or not at all. Its scalar work and its checks come first, and
// have no effect. Then comes all its vector work, in whatever order suits the host, and only then are scalars set.
#pragma once

#include "exec/jit/ir.h"
#include "exec/jit/vector/instructions.h"

typedef unsigned __int128 VectorSlots; // a bit for each
static inline VectorSlots vector_slot_bit(unsigned index) { return (VectorSlots)1 << index; }

typedef uint16_t Part; // the index of a node in its stretch

// What the offset of a load or a store is from. The lower numbers are a stretch's own addresses in the guest's memory.
enum { MAX_BASES = 8, BASE_REGISTERS = MAX_BASES, BASE_PRIVATE };

typedef struct PartNode {
    uint8_t op; // VectorOp
    uint8_t imm;
    uint8_t base;
    bool is_mask; // each byte is all ones or all zeros
    union {
        Part operands[3];
        struct {
            Part a, b, c;
        };
    };
    int32_t offset; // from the base; for a constant or a shuffle, that of its bytes
} PartNode;

// A load gives what was there before the stretch, even if it comes after a store.
typedef struct Stretch {
    uint32_t first, count; // of its nodes
    uint8_t base_count;
    uint8_t rounded; // a bit for each base that is a multiple of the vector length
    bool is_apart;   // accesses overlap only where their bases and offsets show it
    bool has_guards;
    uint16_t edge; // for those
    Ref bases[MAX_BASES];
} Stretch;

enum { STRETCH_MAX_NODES = 12288, UNIT_MAX_STRETCHES = 512, UNIT_MAX_PARTS = 1 << 16, UNIT_CONSTANT_BYTES = 1 << 18 };
enum { UNIT_PRIVATE_BYTES = 1 << 18 };

typedef struct VectorCode {
    unsigned stretch_count, node_count, constant_bytes;
    unsigned private_bytes; // for scalar operands, and for values that are made before a loop
    Stretch stretches[UNIT_MAX_STRETCHES];
    PartNode nodes[UNIT_MAX_PARTS];
    uint8_t constants[UNIT_CONSTANT_BYTES];
} VectorCode;
