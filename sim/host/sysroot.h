// The folder that lends the guest its loader and libraries. The guest may read it, but change nothing in it.
#pragma once

#include "sim/host/host_path.h"
#include "base/failure.h"

// `start` is the folder in which the guest starts. If that lies in the sysroot, it stays the guest's to change.
bool sysroot_open(Host *host, const char *folder, const char *start, Failure *failure);
void sysroot_release(Sysroot *sysroot);

// The host's name for the sysroot's file of that absolute path. False if it has none.
bool sysroot_find(const Sysroot *sysroot, const char *path, bool follow, char found[PATH_MAX]);

// Gives -EROFS if the call would change the sysroot, and otherwise 0. `foreign` is as for sandbox_vet.
int sysroot_vet(Host *host, long call, const HostArg *args, const long *raw, const HostPath *paths, bool foreign);
