// Tells whether code means vmem to round its address down.
#pragma once

#include "sim/check/private.h"

// For the packet at hand, whose address has these low bits. The first answer for a packet stands.
bool rounding_is_meant(Checker *checker, uint32_t low_bits);

// Whether that answer has been yes.
bool rounding_was_meant(const Checker *checker, uint32_t packet);
