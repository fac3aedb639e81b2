// Finds out what an instruction does with undefined bits by trying it. Its own semantic function runs again on other
// fillings of just those bits, and whatever comes out differently is undefined. So there is no table of rules, and no
// bit is called undefined unless it can really change.
#pragma once

#include "sim/check/private.h"

// An instruction that is about to run.
typedef struct Instance {
    const Row *row;
    const uint8_t *slot;
    const uint32_t *imm;
    const void *values[MAX_REGS];    // of those that it reads
    const void *undefined[MAX_REGS]; // likewise, or NULL where all is defined
} Instance;

typedef struct Touch {
    Extent extent;
    uint8_t alignment;
    uint8_t at; // where a store's bytes are among those of the instruction
    bool stores, is_masked, is_only_checked;
} Touch;

enum { MAX_TOUCHES = 2 * MAX_VECTOR_BYTES };

typedef struct Touches {
    Bits stored, enabled;
    unsigned count, stored_bytes;
    Touch list[MAX_TOUCHES];
} Touches;

typedef enum Doubt { DOUBT_NONE, DOUBT_BRANCH, DOUBT_ADDRESS } Doubt;

typedef struct Effects {
    uint8_t written, tainted; // operands: those that it sets, and those of them that have undefined bits
    bool fails;
    bool loads_undefined, stores_undefined;
    Doubt doubt; // what undefined bits decide
    Bits undefined[MAX_REGS];
    Bits stored_undefined, may_be_stored; // if it stores undefined bits; the second is for a masked store
    Touches touches;
} Effects;

struct Workshop *workshop_create(void); // free() destroys it

// The first finds only its accesses, and whether it loads anything undefined.
void try_accesses(Checker *checker, const Instance *instance, Effects *effects);
void try_instruction(Checker *checker, const Instance *instance, Effects *effects);

// Gives the shadows of memory what an instruction has stored.
void apply_stores(Checker *checker, const Effects *effects);

// For a row with ROW_SATURATES: marks some bits of each lane that saturates, in each operand that it writes.
void try_saturation(Checker *checker, const Instance *instance, Bits marks[MAX_REGS]);

// The address before vmem has rounded it down. Otherwise the first byte's.
uint32_t unrounded_address(const Instance *instance, const Touch *touch);

static inline bool is_cancelled(const Instance *instance) {
    const Row *row = instance->row;
    return row->flags & ROW_GUARDED &&
           (*(const uint32_t *)instance->values[row->guard] & 1) == !!(row->flags & ROW_NEGATED);
}
