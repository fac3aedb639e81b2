// The settings that only a standalone program has.
#pragma once

#include "sim/core/state.h"

typedef struct StandaloneOptions {
    const char *search_directory; // where a file that does not exist is looked for next, or NULL
    const char *streams[3];       // files that stand for the standard streams, or NULL
    uint8_t memory_fill;          // the bytes of untouched memory
    bool allow_host_commands;
} StandaloneOptions;

static inline const StandaloneOptions *standalone_options(const Machine *machine) { return machine->os_options; }
