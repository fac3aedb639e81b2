// HVX's four functional units, which the instructions of a packet must share.
#pragma once

#include "decode/isa.h"

enum { HVX_PERMUTE = 1, HVX_SHIFT = 2, HVX_MULTIPLY_0 = 4, HVX_MULTIPLY_1 = 8, HVX_ALL_UNITS = 15, HVX_UNIT_COUNT = 4 };

// The sets of units that a packet's instructions so far may have taken: bit n stands for the set n.
typedef uint16_t HvxUsage;
enum { HVX_ALL_FREE = 1 };

// Adds an instruction. Gives 0 if no way of sharing leaves room for it.
HvxUsage hvx_units_take(HvxUsage usage, const Row *row, Arch arch);

// "the permute unit", or NULL if it needs none.
const char *hvx_units_needed(const Row *row, Arch arch);

// How many units of a set it takes, however it is placed.
unsigned hvx_units_least(const Row *row, Arch arch, unsigned among);
