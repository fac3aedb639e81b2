// clang works out the locations of optimised code's variables after it has made packets, and takes each packet for one
// instruction. These functions read the code to undo the mistakes that follow.
#pragma once

#include "debugger/values/scope.h"
#include "debugger/values/value.h"

enum { NO_REGISTER = -1 };

// A location is often said to hold from the packet that only fills it. So at a function's first packet, this gives an
// argument's place by the calling convention. False elsewhere, and where that may not be followed.
bool argument_at_entry(const Scope *scope, Dwarf_Die *variable, Location *place);

// And elsewhere, this gives the register that truly has what a location list expects in `reg`, or NO_REGISTER.
int register_meant(const Scope *scope, const DwarfExpression *list, unsigned reg);

// Where one packet saves a register for the caller and puts a variable in it, the variable is said to be in the saved
// copy. This gives the register that is saved at an address, or NO_REGISTER.
int register_saved_at(const Scope *scope, uint32_t address);

bool list_ever_uses(const DwarfExpression *list, unsigned reg);

// Whether such a register is sure to have the first value that the function put in it.
bool holds_first_value(const Scope *scope, unsigned reg);
