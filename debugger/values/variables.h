// The program's variables and their types, from DWARF or else from the symbol table.
#pragma once

#include "debugger/values/value.h"
#include "sim/core/state.h"

typedef enum Lookup { LOOKUP_MISSING, LOOKUP_FOUND, LOOKUP_OPTIMISED_OUT } Lookup;

// As seen from `pc`: a local of the innermost frame, a global, or the address of a function or label.
Lookup variable_named(const Machine *machine, const Cpu *cpu, uint32_t pc, const char *name, Value *value);

typedef void NameVisitor(void *context, const char *name);
void visit_locals(const Machine *machine, uint32_t pc, NameVisitor *visit, void *context);
void visit_symbols(const Machine *machine, NameVisitor *visit, void *context);

// A number that is the same for all addresses in one block or one inlined copy of a function.
uint64_t block_identity(Image *image, uint32_t address);

bool is_optimised(Image *image, uint32_t function);

typedef struct Member {
    Dwarf_Die die;
    const char *name; // "" for an anonymous one
    Type type;
    uint32_t offset;
    unsigned first_bit, bit_count; // of a bit field, from that offset
} Member;

// Steps through a record's members, starting from a zeroed Member. False at the end.
bool next_member(const Type *record, Member *member);

// Its value, from the bytes at its offset.
uint64_t bit_field_value(const Member *member, const uint8_t *bytes);
