// Tells a person why a run ended: what happened, where, why, and what to try.
#pragma once

#include "sim/machine.h"

// For any halt but an exit. HALT_NONE counts as reaching a limit on packets.
void report_halt(Machine *machine, Halt halt, FILE *out);
