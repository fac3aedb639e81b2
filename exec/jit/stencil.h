// A stencil is the machine code of one operation, with holes where its operands and successors go. The build compiles
// them from the semantic functions (stencils.c) and lifts them out of the object file (gen/stencils/).
#pragma once

#include <stdint.h>

// In stencils.c, hole_NAME is a symbol whose address the stitcher supplies.
// clang-format off
#define FOR_EACH_HOLE(X) \
    X(slot0) X(slot1) X(slot2) X(slot3) X(slot4) X(slot5) X(slot6) X(slot7) \
    X(imm0) X(imm1) X(wide0) X(wide1) X(counter) X(next) X(taken) X(failed)
// clang-format on

typedef enum HoleKind {
#define LIST_HOLE(name) HOLE_##name,
    FOR_EACH_HOLE(LIST_HOLE)
#undef LIST_HOLE
        HOLE_COUNT
} HoleKind;

typedef enum HoleForm { HOLE_ABSOLUTE_32, HOLE_ABSOLUTE_64, HOLE_RELATIVE_32 } HoleForm;

typedef struct Hole {
    uint16_t offset;
    uint8_t kind; // HoleKind
    uint8_t form; // HoleForm
    int32_t addend;
} Hole;

typedef struct Stencil {
    uint32_t code;       // offset into stencil_code
    uint32_t first_hole; // index into stencil_holes; a stencil's are in order of offset
    uint16_t size;       // 0 if the operation has no stencil, because it calls a helper or reads a table
    uint8_t hole_count;
    uint8_t final_jumps; // it ends with a jump to a hole (1), and a conditional one comes just before that (2)
} Stencil;

enum { JUMP_BYTES = 5, CONDITIONAL_JUMP_BYTES = 6 };
