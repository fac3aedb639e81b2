// A committed packet as text.
#pragma once

#include "sim/core/state.h"

// For the current thread's packet of that number: a line with its disassembly, then one for each of its effects.
void trace_packet(const Machine *machine, uint64_t number, const PacketRecord *record, FILE *out);
