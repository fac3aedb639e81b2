// Which host calls a sandboxed guest may cause. One that is not named here is refused.
#pragma once

#include "sim/host/host_path.h"

// Gives 0 if the call may be made, perhaps with changed arguments, or else -errno. `path` is its first, if it has one,
// and `foreign` says whether any of its files is.
int sandbox_vet(Host *host, long call, long *raw, const HostPath *path, bool foreign);
