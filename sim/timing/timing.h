// The timing model: how many cycles packets take, and why. docs/timing.md has its rules.
#pragma once

#include "sim/timing/sites.h"
#include "sim/core/cycle_model.h"

CycleModel *timing_create(void); // NULL for lack of memory
void timing_destroy(CycleModel *model);

// What the packets of the program have cost so far, those that were undone by a snapshot included. The sites are valid
// until the machine runs again.
const Sites *timing_sites(CycleModel *model);
void timing_clear_costs(CycleModel *model);

// From now on the first PROFILED_COSTS of these grow as packets run, at the price of a call for each branch.
const Costs *timing_keep_running_costs(CycleModel *model, Machine *machine);

// What the packet would wait for before it issues, if the thread ran it now.
PacketTiming timing_preview(CycleModel *model, const Thread *thread, const Packet *packet);
