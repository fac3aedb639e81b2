// From the guest's paths to the host's.
#pragma once

#include "sim/host/host_path.h"

#include <sys/stat.h>

// Errors are -errno. A path must be released even if it could not be resolved.
int path_resolve(Host *host, const HostArg *arg, PathUse use, HostPath *resolved);
void path_release(const HostPath *path);
int path_open(Host *host, const HostPath *path, int flags, unsigned mode); // gives the host's descriptor
bool path_status(const HostPath *path, bool follow, struct stat *status);
int directory_change(Host *host, const HostPath *path);
int64_t directory_name(const Host *host, char *name, size_t size);
