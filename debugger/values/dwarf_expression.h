// DWARF's stack machine, which says where each piece of a variable is. libdw only decodes its operations.
#pragma once

#include "debugger/values/scope.h"
#include "debugger/values/value.h"

typedef enum PieceKind {
    PIECE_LOCATED, // in memory, or in the registers as the scope's frame sees them
    PIECE_NUMBER,
    PIECE_BYTES,
} PieceKind;

typedef struct Piece {
    Lookup lookup; // with anything but LOOKUP_FOUND, only its size counts
    PieceKind kind;
    Location location; // its size is what there is to read, for every kind
    uint64_t number;
    const uint8_t *bytes;
    uint64_t first_bit, bit_count; // the count is WHOLE if the variable is not divided
} Piece;

#define WHOLE (1ULL << 40)

// Works out the piece that starts at operation *next, and moves that past it.
Piece next_piece(const Scope *scope, const DwarfExpression *expression, size_t *next);

// Some of a piece's bytes.
Lookup piece_read(const Scope *scope, const Piece *piece, uint64_t offset, uint32_t size, void *to);
