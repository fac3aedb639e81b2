// Types and their members, from DWARF. Whatever is not understood becomes BASE_UNKNOWN, never a guess.
#pragma once

#include "debugger/values/value.h"
#include "sim/core/state.h"

// Gives the value of the variable that holds an array's length, or false.
typedef struct LengthReader {
    bool (*read)(void *context, Dwarf_Die *variable, Dwarf_Word *length);
    void *context;
} LengthReader;

// Of a variable or member. An array whose length cannot be told has the length 0. The reader may be NULL.
Type type_of(Dwarf_Die *owner, const LengthReader *reader);

// The type that the entry itself is.
Type type_of_entry(Dwarf_Die *entry);

// A struct or class that its own unit only declares is looked for in the others, unless it lies behind a pointer.
Type completed_type(const Machine *machine, Type type);

typedef struct Member {
    Dwarf_Die die;
    const char *name; // "" for an anonymous one
    Type type;
    bool is_base;      // a base class, which has its type's name
    bool is_ambiguous; // for the search by name to set
    bool is_placed;    // or else what follows is not known, as for a virtual base class
    uint32_t offset;
    unsigned first_bit, bit_count; // of a bit field, from that offset
} Member;

// Steps through a record's members, starting from a zeroed Member. False at the end.
bool next_member(const Machine *machine, const Type *record, Member *member);

// Its value, from the bytes at its offset.
uint64_t bit_field_value(const Member *member, const uint8_t *bytes);
