// The host's /proc, where "self" is the simulator.
#pragma once

#include "sim/host/host_path.h"

// Wherever the path leads through a link in /proc to the simulator's descriptors, program or working directory, makes
// it lead to the guest's. Gives 1 if it did, or -errno for a link of that kind that has no such meaning.
int procfs_redirect(const Host *host, HostPath *path, bool follow);
bool procfs_shows_memory(int descriptor);
