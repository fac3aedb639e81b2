// A guest that executes a host program gives the process up.
#pragma once

#include "sim/host/host_path.h"

typedef struct HostProgram {
    const HostPath *path;
    char **arguments, **environment;
    uint64_t ignored, blocked; // signals
} HostProgram;

// Returns only with -errno.
int64_t execute_host_program(Host *host, const HostProgram *program);
