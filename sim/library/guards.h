// Finding and explaining accesses outside a buffer. Addresses are physical.
#pragma once

#include "sim/library/private.h"

// The buffer, live or freed, that holds the address or lies closest to it in its region. NULL if there is none.
Buffer *nearest_buffer(const Buffers *buffers, uint32_t address);

// Readies a new buffer and its red zones. False after a shortage of memory.
bool paint_buffer(hexsim_machine *machine, const Buffer *buffer);
hexsim_status explain_shortage(hexsim_machine *machine);

// An error if the range is among the buffers, but not within one.
hexsim_status check_bounds(hexsim_machine *machine, uint32_t address, size_t size);

// HEXSIM_FAULTED, once, if the address is in a buffer beside which the guest has written.
hexsim_status check_red_zones(hexsim_machine *machine, uint32_t address);

bool has_hit_guard(const hexsim_machine *machine, const Cpu *cpu);

// Adds to the report of such a fault.
void explain_guard(hexsim_machine *machine);
