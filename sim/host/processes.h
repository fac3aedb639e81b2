// A guest's child is a copy of the whole simulator, and a guest that executes a host program gives the process up.
#pragma once

#include "sim/host/host_path.h"

int64_t process_fork(Host *host);
int64_t process_execute(Host *host, const HostPath *path, char **argv, char **envp, uint64_t ignored, uint64_t blocked);
uint64_t process_set_limit(int resource, uint64_t soft); // gives the old one
