// From what a person calls a place in the code to its addresses.
#pragma once

#include "debugger/values/scope.h"

// FUNCTION, LINE, FILE:LINE, *ADDRESS or another expression. Gives the number of addresses, or 0 with an error in the
// scope. A line without code stands for the next that has some.
unsigned linespec_addresses(Scope *scope, const char *text, uint32_t *addresses, unsigned room);
