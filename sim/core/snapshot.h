// A whole machine at one moment: its threads, its operating system's state and its memory. The host is no part of it,
// so restoring one neither reopens nor rewinds a file.
#pragma once

#include "sim/core/state.h"

typedef struct Snapshot Snapshot;

// Costs time and space for the pages that have changed since the machine's last snapshot was taken or restored.
// NULL on failure: the host is out of memory, or the guest has a shared mapping.
Snapshot *snapshot_take(Machine *machine, Failure *failure);

// A machine's snapshots may be restored in any order, any number of times. One of another machine, or from before an
// execve, is refused and changes nothing. If the host runs out of memory, the machine halts as failed.
bool snapshot_restore(Machine *machine, const Snapshot *snapshot, Failure *failure);

// Before or after its machine.
void snapshot_destroy(Snapshot *snapshot);

// What it takes beside the guest's memory, of which page_store_bytes(machine->page_store) counts all copies together.
size_t snapshot_own_bytes(const Snapshot *snapshot);
size_t snapshots_shared_bytes(const Machine *machine); // that all its snapshots take beside their own
