// A stretch while it is being built: what its vector registers and its memory hold, and what must be checked before any
// of that happens.
#pragma once

#include "exec/jit/vector/ranges.h"
#include "exec/jit/vector/schedule.h"
#include "exec/jit/vector/values.h"

enum { MAX_PARTS = 4, MAX_ARGUMENTS = 192, MAX_GUESSES = 32, MAX_GUARDS = MAX_PARTS / 2 };

typedef struct StretchBuilder {
    TraceBuilder *builder;
    bool has_failed;
    Stretch stretch;
    bool may_be_apart;    // a guess can be made that its accesses are
    bool is_tangled;      // two stores overlap in part
    bool has_long_chains; // of steps that wait for each other, as floating point has
    Ref first_store;      // the position of the IR at which it came
    unsigned late_loads;  // scalar ones, since then
    VectorSlots known, written;
    Part doubts[MAX_GUARDS]; // what is guessed to be zero, for each pair of parts, which is one slice's work
    unsigned access_count, store_count, argument_count, guess_count;
    struct {
        Ref root;
        int32_t residue;
    } origins[MAX_BASES];
    Part registers[VECTOR_SLOTS][MAX_PARTS];
    VectorAccess accesses[MAX_ACCESSES];
    PartNode stores[MAX_ACCESSES * MAX_PARTS];
    Ref arguments[MAX_ARGUMENTS]; // their IR_ARGUMENT nodes
    struct {
        Part actual, guess;
    } guesses[MAX_GUESSES];
    Root roots[MAX_GUARDS + (MAX_ACCESSES + VECTOR_SLOTS) * MAX_PARTS];
    Scheduler scheduler;
    Values values;
} StretchBuilder;

static inline unsigned part_count(const StretchBuilder *stretch) {
    return stretch->builder->unit->target.vector_bytes / stretch->builder->unit->target.part_bytes;
}

// Makes ready for an op that has a template: ends the open stretch if the op cannot be part of it, and opens one for an
// HVX op. Vector temporaries are kept if `in_packet`.
void stretch_admit(StretchBuilder *stretch, const Row *row, Mode mode, bool in_packet);
void stretch_open(StretchBuilder *stretch, int16_t fallback); // as for builder_defer
void stretch_close(StretchBuilder *stretch, bool in_packet);

Part stretch_get(StretchBuilder *stretch, unsigned slot, unsigned part);
void stretch_set(StretchBuilder *stretch, unsigned slot, unsigned part, Part value);

// From here on the slot holds these bytes, or else the stretch bails out.
void stretch_guess(StretchBuilder *stretch, unsigned slot, const uint8_t *bytes);

// Gives the value, which belongs to that part. If guesses are allowed it gives zeros, and the stretch bails out on
// others.
Value stretch_seldom(StretchBuilder *stretch, Value value, unsigned part);

// A scalar of 4 or 8 bytes, in every element.
Part stretch_splat(StretchBuilder *stretch, Ref value, unsigned size);

// Sees to the checks for a whole vector.
VectorAccess stretch_reach(StretchBuilder *stretch, Ref address, bool is_rounded, bool writes, Condition guard);
Value stretch_load(StretchBuilder *stretch, VectorAccess access, unsigned part);
void stretch_store(StretchBuilder *stretch, VectorAccess access, unsigned part, Part value);
