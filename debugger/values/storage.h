// Where a variable is kept at the moment, and its bytes if that is not one place.
#pragma once

#include "debugger/values/scope.h"
#include "debugger/values/value.h"

enum { MAX_SCATTERED_BYTES = 1 << 16 }; // of a value that is in pieces

// The value has its type whatever the result.
Lookup locate_variable(const Scope *scope, Image *image, Dwarf_Die *variable, Value *value);

// That many bytes into a value. Part of one that is in pieces may lie in a register or in memory.
Value value_part(const Scope *scope, Value whole, Type type, uint32_t offset);

// For a value that is in pieces. Each bit that cannot be known is set in `missing`, and the result gives the reason.
Lookup read_pieces(const Scope *scope, const Value *value, uint8_t *bytes, uint8_t *missing);

// Why a variable has no value: in a word or two, and as the end of a sentence that starts with its name.
const char *lookup_label(Lookup lookup);
const char *lookup_explanation(Lookup lookup);
