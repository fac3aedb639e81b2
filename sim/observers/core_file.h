// An ELF core file, with the notes that Linux writes. docs/replay.md describes it.
#pragma once

#include "sim/core/state.h"

// Of a machine that has halted. Errors of the stream are left to the caller.
bool core_file_write(Machine *machine, int signal, FILE *out, Failure *failure);
