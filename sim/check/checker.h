// The checker: finds accesses outside heap blocks and stack frames, uses of undefined values and HVX's silent mistakes.
#pragma once

#include "sim/check/options.h"
#include "sim/core/monitor.h"

// Becomes the machine's monitor, before it has a program.
bool checker_create(Machine *machine, const CheckOptions *options, Failure *failure);

// The rest do nothing on a machine that has no checker.
void checker_destroy(Machine *machine);

// Those of this process, and not of its parent.
Findings checker_findings(const Machine *machine);

// For the host's buffers. The bytes of red zone on either side must be mapped.
void checker_add_buffer(Machine *machine, uint32_t address, uint32_t size, uint32_t before, uint32_t after);
void checker_free_buffer(Machine *machine, uint32_t address);

// The offset of the first byte that has an undefined bit, or else the size.
uint32_t checker_first_undefined(Machine *machine, uint32_t address, uint32_t size);
void checker_define(Machine *machine, uint32_t address, uint32_t size, bool is_defined);
