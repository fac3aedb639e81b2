// Where a variable is kept at the moment, from DWARF's location expressions.
#pragma once

#include "debugger/values/entries.h"
#include "debugger/values/scope.h"
#include "debugger/values/value.h"

typedef enum Lookup {
    LOOKUP_MISSING,
    LOOKUP_FOUND,
    LOOKUP_OPTIMISED_OUT,
    LOOKUP_IN_PROLOGUE, // its frame is not set up yet
    LOOKUP_THREAD_LOCAL,
    LOOKUP_UNSUPPORTED,
    LOOKUP_AMBIGUOUS,
} Lookup;

// The value has its type whatever the result. For a global, the blocks need only their image.
Lookup locate_variable(const Scope *scope, Blocks *blocks, Dwarf_Die *variable, Value *value);
