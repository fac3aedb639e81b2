// Types as C and C++ write them.
#pragma once

#include "debugger/values/value.h"
#include "sim/core/state.h"

#include <stdio.h>

typedef enum TypeDetail {
    TYPE_AS_DECLARED,
    TYPE_BEHIND_TYPEDEF, // one level of them
    TYPE_IN_FULL,        // without typedefs, and with the members of a struct, class, union or enum
} TypeDetail;

void print_type(const Machine *machine, const Type *whole, TypeDetail detail, FILE *out);
