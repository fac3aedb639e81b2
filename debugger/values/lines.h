// What the line tables say of an address.
#pragma once

#include "sim/core/state.h"
#include "loader/lines.h"

const SourceLine *machine_line_at(const Machine *machine, uint32_t address); // or NULL

bool may_be_optimised(const Machine *machine, uint32_t function);

// The first address in the body of the function that starts here, as far as the line table tells.
uint32_t after_prologue(const Machine *machine, uint32_t function);
